package contain

import (
	"context"
	"errors"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
)

// ContainerHold turns each confirmed container's restart policy off.
var ContainerHold = steps.Definition{
	Name:     "container-hold",
	Title:    "Keep Docker from restarting it",
	Why:      "A restarted container has a new network namespace with no block in it, and overwrites the record of the attack.",
	Local:    true,
	For:      steps.ForContainers,
	Requires: []steps.Ability{steps.Docker},
	New:      func() any { return &containerHold{} },
}

type containerHold struct{}

var containerNoRestart = docker.Restart{Name: "no"}

func (*containerHold) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	return containerPlan(ctx, env, func(n containerNow) (steps.Plan, error) {
		if !n.Restart.Off() {
			c := n.change(n.target.ID, "turn off the restart policy of %s, which is %s", n.target.Label(), n.Restart.Name)
			c.Undo, c.Effect, c.Lasting = incident.UndoLift, incident.Restrains, true
			c.Caveats = append(n.owners(), "docker start, or a service that runs it, can still start it")
			return steps.Plan{Changes: []incident.Change{c.With(n.Restart)}}, nil
		}
		if c, made := containerEarlier(env, n.target.ID); made {
			return steps.Plan{Changes: []incident.Change{c}}, nil
		}
		return steps.Plan{Nothing: n.target.Label() + " has no restart policy"}, nil
	})
}

func (*containerHold) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	n, err := containerOf(ctx, env, c, nil)
	if err != nil {
		return err
	}
	if err = w.Docker.SetRestart(ctx, n.ID, containerNoRestart); errors.Is(err, docker.ErrRunning) {
		dockerlook.Note(env, "the restart policy of %s stays until it is stopped: %v", n.target.Label(), docker.ErrRunning)
		return nil // It is unproved until the stop completes it.
	}
	return err
}

func (s *containerHold) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	seen := s.Standing(ctx, env, c)
	return incident.Proof{Proved: seen.Force == incident.InForce, Detail: seen.Detail}
}

func (*containerHold) Undo(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var was docker.Restart
	n, err := containerOf(ctx, env, c, &was)
	// A policy that someone has set since is theirs.
	if err != nil || (!n.Restart.Off() && n.Restart != was) {
		return containerUnlessRemoved(err)
	}
	// Also after an update that the runtime refused, which the daemon rolls back only on disk.
	if err = w.Docker.SetRestart(ctx, n.ID, was); !errors.Is(err, docker.ErrRunning) {
		return err
	}
	if n.Restart == was {
		return nil
	}
	return incident.WithHint(err, "stop the container, and undo again")
}

func (*containerHold) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	switch n, err := containerOf(ctx, env, c, nil); {
	case err != nil:
		return containerUnseen(err)
	case n.Restart.Off():
		return incident.Stands(incident.InForce, "Docker shows no restart policy for %s", n.target.Label())
	default:
		return incident.Stands(incident.Absent, "the restart policy of %s is %s", n.target.Label(), n.Restart.Name)
	}
}
