package contain

import (
	"context"

	"firebreak/steps"
)

// ContainerCapture is not built. TODO
var ContainerCapture = steps.Definition{
	Name: "container-capture", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerCaptureStep{} },
}

type containerCaptureStep struct{}

func (*containerCaptureStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
