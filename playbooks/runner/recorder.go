package runner

import (
	"io"

	"firebreak/evidence"
	"firebreak/internal/incident"
)

func (r *Runner) report(event any) {
	if err := r.Case.Append(event); r.broken == nil {
		r.broken = err
	}
}

// commit journals an event durably, and reports whether the journal is sound.
func (r *Runner) commit(event any) bool {
	if r.report(event); r.broken == nil {
		r.broken = r.Case.Sync()
	}
	return r.broken == nil
}

// recorder is the case as one step sees it.
type recorder struct {
	*evidence.Case
	runner *Runner
	step   string
}

func (c recorder) Report(event any) {
	switch e := event.(type) {
	case incident.Note:
		e.Step = c.step
		event = e
	case incident.Gap:
		// The verdict counts a gap by its step.
		e.Step = c.step
		event = e
	}
	c.runner.report(event)
}

func (c recorder) Artifact(name, source string, write func(io.Writer) error) (incident.Artifact, error) {
	return c.Case.Artifact(c.step, name, source, write)
}

func (c recorder) Original(name, source string, write func(io.Writer) error) (incident.Artifact, error) {
	return c.Case.Original(c.step, name, source, write)
}
