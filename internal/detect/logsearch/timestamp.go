package logsearch

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// lookBack is how many lines above a hit may lend it their time. CrewAI prints
// its own messages with none.
const lookBack = 50

type timePatterns struct{ field, iso, web *regexp.Regexp }

var patterns = sync.OnceValue(func() timePatterns {
	return timePatterns{
		field: regexp.MustCompile(`(?i)[{,] *"(?:@?timestamp|time|ts|asctime|__realtime_timestamp)" *: *"?(\d[^"}]{8,40})`),
		iso:   regexp.MustCompile(`(\d{4})[-/](\d\d)[-/](\d\d)[Tt ] ?(\d\d:\d\d:\d\d(?:[.,]\d{1,9})?)(?:([Zz]| UTC| GMT)\b| ?([-+](?:0\d|1[0-4])):?(00|30|45)\b)?`),
		web:   regexp.MustCompile(`\d\d/[A-Za-z]{3}/\d{4}:\d\d:\d\d:\d\d [-+]\d{4}`),
	}
})

func (s surroundings) time(loc *time.Location) time.Time {
	head, _, _ := bytes.Cut(s.head, newline)
	if t, ok := lineTime(slices.Concat(head, s.before, s.at, s.after), loc); ok {
		return t
	}
	rest := s.earlier
	for n := 0; n < lookBack && len(rest) > 0; n++ {
		i := bytes.LastIndexByte(rest, '\n')
		if t, ok := lineTime(rest[i+1:], loc); ok {
			return t
		}
		rest = rest[:max(i, 0)]
	}
	return time.Time{}
}

// lineTime prefers a JSON record's own field, since Docker puts it after the
// message. Else it looks only near the start: a later date is the message's.
func lineTime(line []byte, loc *time.Location) (time.Time, bool) {
	head := appendPlain(nil, line[:min(len(line), headSize)])
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		if m := patterns().field.FindSubmatch(line); m != nil {
			if t, ok := epochTime(string(m[1])); ok {
				return t, true
			}
			if t, ok := writtenTime(string(m[1]), loc); ok {
				return t, true
			}
		}
	}
	return writtenTime(string(head), loc)
}

func writtenTime(text string, loc *time.Location) (time.Time, bool) {
	if m := patterns().iso.FindStringSubmatch(text); m != nil {
		layout, value := time.DateTime, m[1]+"-"+m[2]+"-"+m[3]+" "+m[4]
		switch {
		case m[5] != "":
			loc = time.UTC
		case m[6] != "":
			layout, value = layout+"-0700", value+m[6]+m[7]
		}
		t, err := time.ParseInLocation(layout, value, loc)
		return t, err == nil
	}
	t, err := time.ParseInLocation("02/Jan/2006:15:04:05 -0700", patterns().web.FindString(text), loc)
	return t, err == nil
}

// epochTime reads seconds, or their thousandths, millionths or billionths. From
// 2001 to 2286 the seconds have ten digits, so the length gives the unit.
func epochTime(text string) (time.Time, bool) {
	text, _, _ = strings.Cut(text, ",")
	whole, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	if !slices.Contains([]int{10, 13, 16, 19}, len(whole)) {
		return time.Time{}, false
	}
	nanos, err := strconv.ParseInt((whole + fraction + "000000000")[:19], 10, 64)
	if err != nil {
		return time.Time{}, false
	}
	return time.Unix(0, nanos).UTC(), true
}
