package logsearch

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
)

func builtinSpecs(t testing.TB) []spec {
	t.Helper()
	specs, err := readPacks(packs)
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

func find(t testing.TB, log string, o Options) Result {
	t.Helper()
	res, err := Builtin().Search(t.Context(), strings.NewReader(log), o)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func spellings(t *testing.T, line string) []string {
	t.Helper()
	record, err := json.Marshal(map[string]string{"log": line + "\n"})
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		line,
		line + "\r\n",
		string(record),
		strings.ReplaceAll(line, " ", " \t "),
		strings.ReplaceAll(line, " ", "\x1b[0m \x1b[1;31m"),
	}
}

func TestEachSignatureAgreesWithItsExamples(t *testing.T) {
	for _, sp := range builtinSpecs(t) {
		t.Run(sp.ID, func(t *testing.T) {
			if len(sp.Hits) == 0 || len(sp.Misses) == 0 {
				t.Error("it needs an example of each kind")
			}
			for want, examples := range [][]string{sp.Misses, sp.Hits} {
				for _, example := range examples {
					for _, line := range spellings(t, example) {
						if got := find(t, line, Options{}).Counts[sp.ID]; got != want {
							t.Errorf("%q: %d hits, want %d", line, got, want)
						}
					}
				}
			}
		})
	}
}

func TestBuiltinAnchorsAllowTheLongestStride(t *testing.T) {
	if got := Builtin().filter.stride; got != maxStride {
		t.Errorf("stride %d: an anchor is shorter than %d bytes", got, maxStride+gramSize-1)
	}
}

func TestABadPackIsRefused(t *testing.T) {
	const good = "id: a, title: A, class: escape, anchors: [abcd]"
	for entries, want := range map[string]string{
		"{" + good + ", unles: [x]}":                           `unknown field "unles"`,
		"{" + good + ", then: '('}":                            `signature "a": then: error parsing regexp`,
		"{" + good + ", near: '('}":                            `signature "a": near: error parsing regexp`,
		"{" + good + "}, {" + good + "}":                       `signature "a" is defined twice`,
		"{id: a, title: A, class: escape}":                     "needs an id, a title and an anchor",
		"{id: a, title: A, class: bad, anchors: [abcd]}":       `class "bad" is not`,
		"{id: a, title: A, class: escape, anchors: ['a   b']}": `anchor "a b" is not one line of 4 to 200 bytes`,
	} {
		specs, err := readPacks(fstest.MapFS{"packs/a.yaml": {Data: []byte("signatures: [" + entries + "]")}})
		if err == nil {
			_, err = compile(specs)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entries, err, want)
		}
	}
}
