package contain

import (
	"context"

	"firebreak/steps"
)

// PodScale is not built. TODO
var PodScale = steps.Definition{
	Name: "pod-scale", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podScaleStep{} },
}

type podScaleStep struct{}

func (*podScaleStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
