package contain

import (
	"context"

	"firebreak/steps"
)

// ContainerDisconnect is not built. TODO
var ContainerDisconnect = steps.Definition{
	Name: "container-disconnect", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerDisconnectStep{} },
}

type containerDisconnectStep struct{}

func (*containerDisconnectStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
