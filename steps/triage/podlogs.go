package triage

import (
	"context"

	"firebreak/steps"
)

// PodLogs is not built. TODO
var PodLogs = steps.Definition{
	Name: "pod-logs", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podLogsStep{} },
}

type podLogsStep struct{}

func (*podLogsStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
