package contain

import (
	"context"

	"firebreak/steps"
)

// ContainerPause is not built. TODO
var ContainerPause = steps.Definition{
	Name: "container-pause", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerPauseStep{} },
}

type containerPauseStep struct{}

func (*containerPauseStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
