package triage

import (
	"context"

	"firebreak/steps"
)

// Container is not built. TODO
var Container = steps.Definition{
	Name: "container", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerStep{} },
}

type containerStep struct{}

func (*containerStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
