package contain

import (
	"context"

	"firebreak/steps"
)

// ContainerStop is not built. TODO
var ContainerStop = steps.Definition{
	Name: "container-stop", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerStopStep{} },
}

type containerStopStep struct{}

func (*containerStopStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
