package contain

import (
	"context"
	"errors"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/providers/host"
	"firebreak/steps"
)

// ContainerPause freezes each confirmed container.
var ContainerPause = steps.Definition{
	Name:     "container-pause",
	Title:    "Pause the container",
	Why:      "A paused intruder cannot react to the containment or wipe its traces, and its memory and files stay as they were.",
	Local:    true,
	For:      steps.ForContainers,
	Requires: []steps.Ability{steps.Docker},
	New:      func() any { return &containerPause{} },
}

type containerPause struct{}

// A containerRun says which run of a container a change is about.
type containerRun struct {
	Started time.Time `json:"started"`
}

func (r containerRun) over(c docker.Container) bool { return !c.Running || !c.Started.Equal(r.Started) }

func (*containerPause) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	return containerPlan(ctx, env, func(n containerNow) (steps.Plan, error) {
		if !n.Running || n.Restarting {
			return steps.Plan{Nothing: n.target.Label() + " is not running"}, nil
		}
		if _, ours := containerEarlier(env, n.runKey()); n.Paused && !ours {
			return steps.Plan{Nothing: n.target.Label() + " was paused already, and undo leaves it so"}, nil
		}
		c := n.change(n.runKey(), "pause %s", n.target.Label())
		// Lasting, or a release would wake an intruder that was never stopped.
		c.Undo, c.Effect, c.Lasting = incident.UndoLift, incident.Restrains, true
		c.Caveats = []string{"the kernel goes on sending what it has queued"}
		return steps.Plan{Changes: []incident.Change{c.With(containerRun{n.Started})}}, nil
	})
}

func (*containerPause) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	n, err := containerOf(ctx, env, c, nil)
	if err != nil || n.Paused {
		return err
	}
	return w.Docker.Pause(ctx, n.ID)
}

func (*containerPause) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	return poll(ctx, env, time.Second, func() incident.Proof {
		n, err := containerOf(ctx, env, c, nil)
		if err != nil {
			return incident.Unproved("%s", incident.Explain(err))
		}
		if !n.Paused {
			return incident.Unproved("Docker shows %s as %s", n.target.Label(), n.Status)
		}
		inside, err := containerProcesses(ctx, env, n.target)
		if err != nil {
			return incident.Unproved("%v", err)
		}
		if len(inside) == 0 {
			return incident.Proved("%s is paused%s", n.target.Label(), containerHearsay)
		}
		for _, p := range inside {
			switch still, err := env.Host.Still(ctx, p.Pin); {
			case errors.Is(err, host.ErrGone):
			case err != nil:
				return incident.Unproved("%v", err)
			case !still:
				return incident.Unproved("Docker shows %s as paused, but %s can still run", n.target.Label(), p.Label())
			}
		}
		return incident.Proved("the kernel shows the %s of %s frozen", incident.Count(len(inside), "process"), n.target.Label())
	})
}

func (*containerPause) Undo(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var run containerRun
	n, err := containerOf(ctx, env, c, &run)
	if err != nil || run.over(n.Container) || !n.Paused {
		return containerUnlessRemoved(err)
	}
	return w.Docker.Unpause(ctx, n.ID)
}

func (*containerPause) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	var run containerRun
	switch n, err := containerOf(ctx, env, c, &run); {
	case err != nil:
		return containerUnseen(err)
	case run.over(n.Container):
		return incident.Stands(incident.Lapsed, "the processes that were paused have ended")
	case n.Paused:
		return incident.Stands(incident.InForce, "%s is paused", n.target.Label())
	default:
		return incident.Stands(incident.Absent, "%s is %s", n.target.Label(), n.Status)
	}
}
