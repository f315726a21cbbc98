package eradicate

import (
	"context"

	"firebreak/internal/agentstate"
	"firebreak/steps"
)

// Archive stores the agent's state in the case, as it is just before the purge.
var Archive = steps.Definition{
	Name:     "archive",
	Title:    "Archive the agent's state",
	Why:      "The agent's memory is the record of the attack. Nothing is purged that the case does not hold.",
	Local:    true,
	For:      steps.ForThisKernel,
	Requires: []steps.Ability{steps.ReadFiles},
	New:      func() any { return &archive{} },
}

type archive struct{}

func (*archive) Observe(ctx context.Context, env *steps.Env) (string, error) {
	return agentstate.Archive(ctx, env)
}
