package strictyaml

import (
	"testing"

	"pgregory.net/rapid"
)

func TestNearest(t *testing.T) {
	valid := []string{"nodes", "needs", "dry-run", "id", "ID"}
	for word, want := range map[string]string{"neesd": "needs", "DRY_RUN": "dry-run", "di": "id", "ID": "ID", "": "id"} {
		equal(t, word, Nearest(word, valid), want)
	}
	equal(t, "no names", Nearest("a", nil), "")
	equal(t, "no names", Unknown("key", "a", nil), `unknown key "a": none is allowed here`)
}

func TestAValidNameIsNearestToItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		valid := rapid.SliceOfN(rapid.StringMatching(`[aAb_é-]{1,6}`), 1, 8).Draw(t, "valid")
		word := rapid.SampledFrom(valid).Draw(t, "word")
		if got := Nearest(word, valid); got != word {
			t.Fatalf("got %q", got)
		}
	})
}
