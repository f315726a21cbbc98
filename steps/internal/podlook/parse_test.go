package podlook

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
)

var sample = strings.Join([]string{"",
	"uptime\n100.50 20.00\n",
	"net/tcp\nheader\n 0: 0200F40A:A000 026433C6:115C 01 00000000:00000000 00:00000000 00000000 0 0 77 1\n",
	"1/stat\n1 (python3) S 0 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 500 0\n",
	"1/cmdline\npython3\x00-m\x00crewai\x00",
	"1/links\ndr-xr-xr-x 9 1000 0 0 Jan 1 00:00 /proc/1\nlrwxrwxrwx 1 0 0 0 Jan 1 00:00 /proc/1/exe -> /usr/bin/python3\n",
	"7/stat\n7 (a) b) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 900 0\n",
	"7/environ\nTOKEN=whole\x00",
	"7/links\nlrwxrwxrwx 1 0 0 0 Jan 1 00:00 /proc/7/exe -> /tmp/sh (deleted)\nlrwx------ 1 0 0 64 Jan 1 00:00 /proc/7/fd/1 -> socket:[77]\n",
	"end\n"}, "\nMARK ")

// offline is a source with no files.
type offline struct{ source }

func (offline) FS(*incident.Process) fs.FS { return fstest.MapFS{} }
func (offline) Open(*incident.Process, string) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}

func judged(s sight) []*detect.Workload {
	workloads, _ := detect.NewJudge(s.Snapshot, offline{source{contexts: s.contexts}}, detect.Site{Contained: true}).Survey(nil, false)
	return workloads
}

func TestAShellBelowTheFirstProcessIsConfirmed(t *testing.T) {
	s := parse(sample, "MARK", time.Now())
	if p := s.Process(7); len(s.Gaps) > 0 || p == nil || !p.Deleted || p.Name != "a) b" || s.Process(1).UID != 1000 {
		t.Fatalf("gaps %v, process %+v", s.Gaps, p)
	}
	w := judged(s)
	if len(w) != 1 || w[0].Root.PID != 1 || w[0].Agent != "CrewAI" || w[0].Findings[0].Level != incident.Confirmed {
		t.Fatalf("%+v", w)
	}
}

func TestAnAnswerCutShortIsAGapAndLeavesNoHalfValue(t *testing.T) {
	s := parse(sample[:strings.Index(sample, "whole")+2], "MARK", time.Now())
	if len(s.Gaps) != 1 || len(s.Processes) != 2 || len(s.contexts[7].Environ) != 0 {
		t.Errorf("gaps %v, %d processes, environment %q", s.Gaps, len(s.Processes), s.contexts[7].Environ)
	}
}

func TestATailKeepsWholeLines(t *testing.T) {
	end := &tail{limit: 10}
	for _, line := range []string{"first line\n", "second line\n", "third line\n", "last\n"} {
		_, _ = io.WriteString(end, line)
	}
	if got := string(end.bytes()); got != "last\n" || !end.cut {
		t.Errorf("%q, cut %v", got, end.cut)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(strings.Replace(sample, "S 0 1 1", "S 7 1 1", 1))
	f.Add(strings.Replace(sample, " 900 ", " 18446744073709551615 ", 1))
	f.Add("d-..\x00f-a/b\x00flok\x00")
	f.Fuzz(func(t *testing.T, answer string) {
		s := parse(answer, "MARK", time.Now())
		if _, err := json.Marshal(s.Snapshot); err != nil {
			t.Fatal(err)
		}
		for _, p := range s.Processes {
			if p.PID <= 0 || s.Process(p.PID) != p {
				t.Fatalf("pid %d is no process, or two", p.PID)
			}
		}
		judged(s)
		if slices.ContainsFunc(parseListing(answer), func(e entry) bool { return e.name == ".." || strings.Contains(e.name, "/") }) {
			t.Fatal("a name leads out of its folder")
		}
	})
}
