package contain

import (
	"context"

	"firebreak/steps"
)

// PodIsolate is not built. TODO
var PodIsolate = steps.Definition{
	Name: "pod-isolate", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &podIsolateStep{} },
}

type podIsolateStep struct{}

func (*podIsolateStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
