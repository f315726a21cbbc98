package triage

import (
	"context"

	"firebreak/steps"
)

// PodExec is not built. TODO
var PodExec = steps.Definition{
	Name: "pod-exec", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podExecStep{} },
}

type podExecStep struct{}

func (*podExecStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
