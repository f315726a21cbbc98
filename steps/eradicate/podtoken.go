package eradicate

import (
	"context"

	"firebreak/steps"
)

// PodToken is not built. TODO
var PodToken = steps.Definition{
	Name: "pod-token", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podTokenStep{} },
}

type podTokenStep struct{}

func (*podTokenStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
