package tui

import (
	"slices"

	"firebreak/internal/incident"
)

// A board is the case's state, and what the views need of it that would be too
// costly to work out for each frame.
type board struct {
	incident.State
	verdict incident.Verdict
	// latest is the step that began last; unlike Running, it outlives the step.
	latest string
	// notes are by step. One of no step goes with the step before it.
	notes map[string][]string
	// gaps are by step.
	gaps map[string][]incident.Gap
	// asking says that the running step waits for the responder.
	asking bool
	// over says that no more events will come.
	over bool
}

func (b *board) apply(e incident.Event) {
	b.Apply(e)
	switch body := e.Body.(type) {
	case incident.Started:
		b.latest = body.ID
	case incident.Reopened:
		b.latest = ""
	case incident.Summary:
		b.over = true
	case incident.Note:
		if body.Step == "" {
			body.Step = b.latest
		}
		if b.notes == nil {
			b.notes = map[string][]string{}
		}
		b.notes[body.Step] = append(b.notes[body.Step], body.Text)
	}
}

// settle follows each batch of events.
func (b *board) settle() {
	b.gaps = map[string][]incident.Gap{}
	for _, g := range b.Gaps {
		b.gaps[g.Step] = append(b.gaps[g.Step], g)
	}
	b.verdict = b.Verdict()
	switch {
	case b.Summary != nil:
		b.verdict = b.Summary.Verdict
	case b.Visit.Mode == "", b.verdict == incident.VerdictInconclusive && b.triaging():
		// It is too early to call it inconclusive.
		b.verdict = "pending"
	}
}

func (b *board) triaging() bool {
	return !b.over && slices.ContainsFunc(b.Visit.Steps, func(o incident.Outline) bool {
		_, ended := b.Steps.Get(o.ID)
		return o.Triage && !ended
	})
}

func outlineOf(s *incident.State, step string) incident.Outline {
	for _, o := range s.Visit.Steps {
		if o.ID == step {
			return o
		}
	}
	return incident.Outline{ID: step}
}

func (b *board) targetLabel(id string) string {
	if t, ok := b.Targets.Get(id); ok {
		return t.Label()
	}
	return id
}
