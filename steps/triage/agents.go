package triage

import (
	"context"
	"slices"

	"firebreak/internal/incident"
	"firebreak/steps"
	"firebreak/steps/internal/look"
)

// Agents finds the running agents for the checks, and judges nothing.
var Agents = steps.Definition{
	Name:     "agents",
	Title:    "Find the running agents",
	Why:      "With no --python or --project, the checks look at the agents that are running.",
	Local:    true,
	For:      steps.ForHosts,
	Requires: []steps.Ability{steps.SeeProcesses},
	New:      func() any { return &agents{} },
}

type agents struct{}

func (*agents) Observe(ctx context.Context, env *steps.Env) (string, error) {
	j, err := look.Now(ctx, env)
	if err != nil {
		// A laptop can still check a project.
		env.Gap("this host's processes", err)
		return "none could be seen", nil
	}
	named := namedProcesses(env, j)
	workloads, _ := j.Survey(named, false)
	for _, w := range workloads {
		t := targetOf(ctx, env, j, w)
		wanted := slices.ContainsFunc(named, func(p *incident.Process) bool { return j.Concerns(t, p) })
		if wanted || (len(env.Options.PIDs) == 0 && t.Agent != "") {
			findSecrets(ctx, env, j, t, w)
			env.Report(t)
		}
	}
	return incident.Count(env.Case.Targets.Len(), "agent"), nil
}
