package contain

import (
	"context"

	"firebreak/steps"
)

// PodDelete is not built. TODO
var PodDelete = steps.Definition{
	Name: "pod-delete", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podDeleteStep{} },
}

type podDeleteStep struct{}

func (*podDeleteStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
