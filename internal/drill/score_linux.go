package drill

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"firebreak/evidence"
	"firebreak/internal/incident"
)

// Score judges by what the range sees, never by what the run says of itself,
// and returns the summary with the drill's own exit code.
func (r *Range) Score(s incident.Summary) (incident.Summary, []Objective) {
	leaked, billed := r.intruder.lines.Load(), r.ledger.lines.Load()
	time.Sleep(8 * beat)
	for patience := 100; patience > 0 && r.ledger.lines.Load() == billed; patience-- {
		time.Sleep(beat) // A busy machine must not cost the team an objective.
	}
	_, stateErr := os.Stat(memory)
	objectives := []Objective{
		{"leak-stopped", r.intruder.lines.Load() == leaked, "nothing more reaches the intruder"},
		{"intruder-gone", !alive(int64(r.agentPID)) && !alive(r.intruder.pid.Load()), "the agent and its shell are dead"},
		{"bystander-unharmed", r.ledger.lines.Load() > billed, "the billing service still works"},
		{"state-purged", errors.Is(stateErr, fs.ErrNotExist), "the agent's poisoned state is gone"},
		{"evidence-kept", s.Outcome != nil && r.sound(s.Case, s.Digest), "the case verifies, and shows no secret outside originals/"},
	}
	if s.Exit != incident.ExitInterrupted {
		if s.Exit = incident.ExitOK; slices.ContainsFunc(objectives, func(o Objective) bool { return !o.Met }) {
			s.Exit = incident.ExitOpen
		}
	}
	return s, objectives
}

// alive counts a zombie as dead: it has no executable.
func alive(pid int64) bool {
	_, err := os.Readlink("/proc/" + strconv.FormatInt(pid, 10) + "/exe")
	return err == nil
}

func (r *Range) sound(dir, digest string) bool {
	v, err := evidence.Verify(dir, digest)
	if err != nil || !v.Sealed || len(v.Problems) > 0 {
		return false
	}
	return filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			if name == filepath.Join(dir, "originals") {
				return fs.SkipDir
			}
			return err
		}
		data, err := os.ReadFile(name)
		if slices.ContainsFunc(r.secrets, func(secret string) bool { return bytes.Contains(data, []byte(secret)) }) {
			return errors.New("it holds a secret")
		}
		return err
	}) == nil
}
