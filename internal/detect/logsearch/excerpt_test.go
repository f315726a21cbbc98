package logsearch

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func TestALongLineIsCutAroundTheMatch(t *testing.T) {
	words := strings.Repeat("é ", 500)
	text := find(t, "not using SandboxPython "+words+"now SandboxPython runs "+words, Options{}).Hits[0].Text
	if !strings.Contains(text, "é now SandboxPython runs é") || !utf8.ValidString(text) ||
		!strings.HasPrefix(text, "…") || !strings.HasSuffix(text, "…") || len(text) < 300 || len(text) > 310 {
		t.Errorf("got %d bytes: %q", len(text), text)
	}
}

func TestTextHasNoControlCharacters(t *testing.T) {
	if got := find(t, "\x1b]0;title\a"+fallback+"\b!", Options{}).Hits[0].Text; got != "]0;title "+fallback+" !" {
		t.Errorf("got %q", got)
	}
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	const secret = "QQQQQQQQQQ\x1b[0mQQQQQQQQQQ"
	// Dropping the filler pulls the window's own edges into the excerpt.
	hide := strings.NewReplacer(strings.Repeat("Q", 20), "[secret]")
	filler := regexp.MustCompile(`~+`)
	cleaners := []func(string) string{
		hide.Replace,
		func(s string) string { return filler.ReplaceAllString(hide.Replace(s), "") },
	}
	for _, from := range []int{0, defaultLimits.margin - 80} {
		for n := from; n < from+320; n++ {
			gap := " " + strings.Repeat("~", n) + " "
			for _, clean := range cleaners {
				text := find(t, "a "+secret+gap+fallback+gap+secret+" z", Options{Clean: clean}).Hits[0].Text
				if strings.Contains(text, "Q") || !strings.Contains(text, fallback) {
					t.Fatalf("gap %d: %q", n, text)
				}
			}
		}
	}
}

func TestATokenThatDamageCutsIsDropped(t *testing.T) {
	r := io.MultiReader(strings.NewReader(fallback+" key=QQQQ"), iotest.ErrReader(io.ErrUnexpectedEOF))
	res, err := Builtin().Search(t.Context(), r, Options{})
	if err == nil || res.Hits[0].Text != fallback+"…" {
		t.Errorf("got %q, error %v", describe(res), err)
	}
}

func TestCleanMayRemoveTheMatchItself(t *testing.T) {
	clean := func(s string) string { return strings.ReplaceAll(s, "sandbox", "[secret]") }
	text := find(t, fallback+strings.Repeat(" word", 100), Options{Clean: clean}).Hits[0].Text
	if !strings.HasPrefix(text, "Running code in restricted [secret] word") {
		t.Errorf("got %q", text)
	}
}
