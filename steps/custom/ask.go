// Package custom holds the steps that users build their own playbooks from.
package custom

import (
	"context"
	"strings"

	"firebreak/internal/incident"
	"firebreak/steps"
)

// Ask shows a task to a person. The task has the step's id.
var Ask = steps.Definition{
	Name:  "ask",
	Title: "Ask a person",
	Why:   "The playbook needs something that only a person can do or decide.",
	New:   func() any { return &ask{} },
}

type ask struct {
	Question     string   `yaml:"question" required:"true" help:"What is asked, in a line."`
	Instructions string   `yaml:"instructions" help:"How to go about it."`
	Choices      []string `yaml:"choices" help:"The valid answers. With none, any text is one."`
}

func (s *ask) Tasks(_ context.Context, env *steps.Env) ([]incident.Task, error) {
	return []incident.Task{{ID: env.Step, Title: s.Question, Instructions: strings.TrimSpace(s.Instructions), Choices: s.Choices}}, nil
}
