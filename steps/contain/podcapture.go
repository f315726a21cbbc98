package contain

import (
	"context"

	"firebreak/steps"
)

// PodCapture is not built. TODO
var PodCapture = steps.Definition{
	Name: "pod-capture", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podCaptureStep{} },
}

type podCaptureStep struct{}

func (*podCaptureStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
