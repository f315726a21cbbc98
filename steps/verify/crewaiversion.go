package verify

import (
	"context"
	"fmt"

	"firebreak/internal/incident"
	"firebreak/internal/pyenv"
	"firebreak/steps"
)

// CrewAIVersion checks the version of crewai-tools against the advisory.
var CrewAIVersion = steps.Definition{
	Name:  "crewai-version",
	Title: "Check that crewai-tools is a fixed version",
	Why: "From 0.42.0 to below 1.11.0, crewai-tools runs generated code in the agent's own process when Docker is " +
		"unreachable. The version is read from metadata and lock files; nothing is run.",
	Requires: []steps.Ability{steps.ReadFiles},
	New:      func() any { return &crewAIVersion{} },
}

type crewAIVersion struct{}

func (*crewAIVersion) Check(ctx context.Context, env *steps.Env) incident.Check {
	const fix = "name the agent's interpreter with --python PATH, or its source folder with --project DIR"
	var answers []incident.Check
	for _, s := range subjects(ctx, env) {
		answer := incident.Check{Status: incident.Unknown, Fix: fix}
		if fsys, err := s.view(ctx, env); err != nil {
			answer.Detail = err.Error()
		} else {
			answer = pyenv.Judge(fsys, s.Workload)
		}
		if s.target != nil {
			answer.Detail = s.target.Label() + ": " + answer.Detail
		}
		answers = append(answers, answer)
	}
	if len(answers) == 0 {
		return incident.Check{Status: incident.Unknown, Detail: "no Python agent was found, and none was named", Fix: fix}
	}
	worst := pyenv.Worst(answers)
	if len(answers) > 1 {
		worst.Detail += fmt.Sprintf("; the worst of %d workloads", len(answers))
	}
	return worst
}
