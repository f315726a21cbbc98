package logsearch

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	excerptSize = 300
	// More of an excerpt follows the anchor, where the rest of the match is.
	excerptLead = 100
	// Quotes end a token too, since compact JSON has no blanks.
	tokenEnds = " \t\r\""
)

// excerpt cleans before it cuts: clean cannot recognise half a secret.
func (s surroundings) excerpt(sig *Signature, clean func(string) string) string {
	before, after := s.before, s.after
	if s.cutLeft {
		if i := bytes.IndexAny(before, tokenEnds); i >= 0 {
			before = before[i:]
		} else {
			before = nil
		}
	}
	if s.cutRight {
		after = after[:bytes.LastIndexAny(after, tokenEnds)+1]
	}
	line := string(appendPlain(appendPlain(appendPlain(nil, before), s.at), after))
	if clean != nil {
		line = clean(line)
	}
	line = strings.TrimSpace(strings.Map(blankControl, line))

	start, end := 0, len(line)
	if len(line) > excerptSize {
		start = min(max(0, position(sig, line)-excerptLead), len(line)-excerptSize)
		start, end = runeStart(line, start), runeStart(line, start+excerptSize)
	}
	text := line[start:end]
	if s.cutLeft || start > 0 {
		text = "…" + text
	}
	if s.cutRight || end < len(line) {
		text += "…"
	}
	return text
}

// position finds the match again, since cleaning moves it. If cleaning took it
// away, the excerpt starts with the line.
func position(sig *Signature, line string) int {
	src := []byte(line)
	f := fold(src)
	if at := sig.first(f.text); at >= 0 {
		return f.source(src, at)
	}
	return 0
}

func blankControl(r rune) rune {
	if unicode.IsControl(r) || unicode.IsSpace(r) {
		return ' '
	}
	return r
}

func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}
