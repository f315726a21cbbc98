package pyenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pep440 "github.com/aquasecurity/go-pep440-version"
)

func TestVersionsSortAsOSVSortsThem(t *testing.T) {
	corpus := os.Getenv("FIREBREAK_CORPUS")
	if corpus == "" {
		t.Skip("set FIREBREAK_CORPUS to the folder of public test files")
	}
	files, _ := filepath.Glob(filepath.Join(corpus, "pep440-osv-scalibr/semantic/testdata/*.txt"))
	var compared, legacy int
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			fields := strings.Fields(line)
			if len(fields) != 3 || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
				continue
			}
			a, errA := pep440.Parse(fields[0])
			b, errB := pep440.Parse(fields[2])
			if errA != nil || errB != nil {
				legacy++
				continue
			}
			compared++
			if want := strings.Index("<=>", fields[1]) - 1; compare(a, b) != want || compare(b, a) != -want {
				t.Errorf("%s: got %d, and %d the other way", fields, compare(a, b), compare(b, a))
			}
		}
	}
	t.Logf("compared %d pairs; %d lie outside PEP 440", compared, legacy)
	if compared < 12_000 || legacy > 80 {
		t.Error("too few were compared")
	}
}
