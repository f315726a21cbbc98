package contain

import (
	"context"

	"firebreak/steps"
)

// NodeCordon is not built. TODO
var NodeCordon = steps.Definition{
	Name: "node-cordon", Title: "TODO", Why: "TODO", For: steps.ForPods,
	New: func() any { return &nodeCordonStep{} },
}

type nodeCordonStep struct{}

func (*nodeCordonStep) Observe(context.Context, *steps.Env) (string, error) {
	return "TODO: not built", nil
}
