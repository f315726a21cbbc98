package custom

import (
	"context"

	"firebreak/steps"
)

// Note puts a line in the record.
var Note = steps.Definition{
	Name:  "note",
	Title: "Make a note",
	Why:   "The playbook records this line in the case.",
	New:   func() any { return &note{} },
}

type note struct {
	Text string `yaml:"text" required:"true" help:"The line."`
}

func (s *note) Observe(context.Context, *steps.Env) (string, error) { return s.Text, nil }
