package triage

import (
	"context"

	"firebreak/steps"
)

// ContainerLogs is not built. TODO
var ContainerLogs = steps.Definition{
	Name: "container-logs", Title: "TODO", Why: "TODO", For: steps.ForContainers,
	New: func() any { return &containerLogsStep{} },
}

type containerLogsStep struct{}

func (*containerLogsStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
