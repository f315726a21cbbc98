package contain

import (
	"context"

	"firebreak/steps"
)

// PodBlock is not built. TODO
var PodBlock = steps.Definition{
	Name: "pod-block", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podBlockStep{} },
}

type podBlockStep struct{}

func (*podBlockStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
