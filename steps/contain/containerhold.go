package contain

import (
	"context"

	"firebreak/steps"
)

// ContainerHold is not built. TODO
var ContainerHold = steps.Definition{
	Name: "container-hold", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerHoldStep{} },
}

type containerHoldStep struct{}

func (*containerHoldStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
