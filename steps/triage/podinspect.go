package triage

import (
	"context"

	"firebreak/steps"
)

// PodInspect is not built. TODO
var PodInspect = steps.Definition{
	Name: "pod-inspect", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podInspectStep{} },
}

type podInspectStep struct{}

func (*podInspectStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
