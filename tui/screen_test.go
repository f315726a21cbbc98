package tui

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"firebreak/internal/incident"
)

const hostile = "\x1b]0;title\a\x1b[2J\r\n\t\u202e\u009b\xff漢字e\u0301 "

// poisoned appends hostile text to every string in v. Ids still match each other.
func poisoned[T any](v T) T {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			if v.Type() == reflect.TypeFor[string]() {
				v.SetString(v.String() + hostile)
			} else if v.String() == "" {
				v.SetString(hostile)
			}
		case reflect.Interface:
			inner := reflect.New(v.Elem().Type()).Elem()
			inner.Set(v.Elem())
			walk(inner)
			v.Set(inner)
		case reflect.Slice:
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					walk(value)
				}
			}
		}
	}
	walk(reflect.ValueOf(&v).Elem())
	return v
}

// tour visits every screen of a case whose events and questions went through bend.
func tour(d *desk, bend func(any) any, look func()) {
	press := func(keys ...string) {
		for _, k := range keys {
			d.press(k)
			look()
		}
	}
	look()
	for _, body := range append(triage(), incident.Started{ID: "egress"}, incident.Intent{Change: egress},
		incident.Applied{Change: egress.ID}, incident.Proof{Change: egress.ID}, incident.Standing{Change: egress.ID},
		incident.Undone{Change: egress.ID}, incident.Note{Step: "egress"}, incident.Check{ID: "egress"}, incident.Step{ID: "egress"},
		rotate, waive, incident.Answer{Task: waive.ID}, incident.Started{ID: "kill"}) {
		d.see(bend(body))
	}
	press("enter", "G", "esc", "g")
	for range outline {
		press("j")
	}
	press("2", "j", "j", "enter", "3", "enter", "?", "G", "esc", "q", "n")
	for _, put := range []func(){
		func() { d.approval(bend(egress).(incident.Change)) }, func() { d.approval(bend(kill).(incident.Change)) },
		func() { d.task(bend(rotate).(incident.Task)) }, func() { d.task(bend(waive).(incident.Task)) },
		func() { d.access(bend(egress).(incident.Change)) },
	} {
		put()
		d.pause()
		press("right", "right", "pgdown", "漢\u202e"+strings.Repeat("x", 50), "left", "esc")
	}
	d.see(bend(incident.Summary{}))
	look()
}

var ourStyles = regexp.MustCompile(`\x1b\[(?:(?:0|1|7|3[1256]);?)*m`)

func TestEveryScreenFitsAndStaysText(t *testing.T) {
	bends := map[string]func(any) any{"ordinary": func(v any) any { return v }, "hostile": poisoned[any]}
	for _, size := range [][2]int{{80, 24}, {160, 48}, {40, 10}, {17, 7}, {1, 1}, {0, 0}} {
		for name, bend := range bends {
			for _, locale := range []string{"C", "C.UTF-8"} {
				t.Run(fmt.Sprint(size, name, locale), func(t *testing.T) {
					d := sit(t, map[string]string{"LANG": locale}).resize(size[0], size[1])
					width, height := size[0], size[1]
					if width == 0 {
						width, height = 80, 24
					}
					tour(d, bend, func() { checkScreen(t, d.View(), width, height, locale == "C") })
				})
			}
		}
	}
}

func checkScreen(t *testing.T, screen string, width, height int, ascii bool) {
	t.Helper()
	screen = ourStyles.ReplaceAllString(screen, "")
	lines := strings.Split(screen, "\n")
	if len(lines) != height {
		t.Fatalf("%d lines:\n%s", len(lines), screen)
	}
	for _, line := range lines {
		foreign := ascii && strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII })
		if widthOf(line) > width || incident.Visible(line) != line || foreign {
			t.Fatalf("bad line %q", line)
		}
	}
}

func TestHostileTextIsSpeltOut(t *testing.T) {
	afterTriage(t).see(incident.Finding{ID: "f2", Level: incident.Confirmed, Detail: "a\r\n\x1b[2Jb\u202e"}).
		press("2").expect(`a\r\n\x1b[2Jb\u202e`)
}

func TestNoColorKeepsTheChoiceVisible(t *testing.T) {
	d := sit(t, map[string]string{"NO_COLOR": "1"}, triage()...).approval(freeze).pause().expect("(*) No", "( ) Yes")
	if regexp.MustCompile(`[\[;]3\d[;m]`).MatchString(d.View()) {
		t.Errorf("colour in %q", d.View())
	}
}

func TestResizeKeepsTheQuestion(t *testing.T) {
	afterTriage(t).approval(kill).pause().press("python").resize(1, 1).resize(40, 10).
		expect("Type python3.13: python_").press("3.13", "enter").answered(true)
}

func amid(t testing.TB, findings int) *desk {
	bodies := make([]any, findings)
	for i := range bodies {
		bodies[i] = incident.Finding{ID: fmt.Sprint(i), Level: incident.Suspicious, Title: "A rule hit", File: "/var/log/agent.log", Line: 1}
	}
	return afterTriage(t).see(bodies...).press("2")
}

func TestKeypressCostIgnoresHiddenFindings(t *testing.T) {
	cost := func(d *desk) float64 { return testing.AllocsPerRun(5, func() { d.press("j", "k") }) }
	if few, many := cost(amid(t, 100)), cost(amid(t, 20_000)); many > few*1.2 {
		t.Errorf("%.0f allocations with few findings, %.0f with many", few, many)
	}
}

func BenchmarkKeypress(b *testing.B) {
	for _, findings := range []int{100, 100_000} {
		b.Run(fmt.Sprint(findings), func(b *testing.B) {
			d := amid(b, findings)
			for b.Loop() {
				d.press("j", "k")
			}
		})
	}
}
