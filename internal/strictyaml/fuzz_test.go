package strictyaml

import (
	"errors"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, c := range validFiles {
		f.Add(c.text)
	}
	for _, c := range invalidFiles {
		f.Add(c.text)
	}
	for text := range acceptedConfigs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := defaults()
		for _, key := range []string{"logs", "labels", "steps", text} {
			_ = Set(&c, key, text)
		}
		n, err := Parse("f.yaml", []byte(text))
		if err == nil {
			n.Value()
			err = substitute(t, n).Decode(&c)
		}
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.File != "f.yaml" || e.Line < 1 || e.Column < 1) {
			t.Fatalf("no position: %v", err)
		}
	})
}
