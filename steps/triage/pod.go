package triage

import (
	"context"

	"firebreak/steps"
)

// Pod is not built. TODO
var Pod = steps.Definition{
	Name: "pod", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podStep{} },
}

type podStep struct{}

func (*podStep) Observe(context.Context, *steps.Env) (string, error) { return "TODO: not built", nil }
