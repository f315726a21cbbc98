package contain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/providers/systemd"
	"firebreak/steps"
)

// Hold keeps systemd from restarting a confirmed target.
var Hold = steps.Definition{
	Name:  "hold",
	Title: "Keep systemd from restarting the worker",
	Why: "systemd replaces a killed worker within a second, and its watchdog kills a frozen one " +
		"before it can be captured.",
	Local:    true,
	For:      steps.ForHosts,
	Requires: []steps.Ability{steps.Systemd},
	New:      func() any { return &holdStep{} },
}

type holdStep struct{}

// A holdGroup is a unit and the confirmed targets that have it to themselves.
type holdGroup struct {
	unit    systemd.Unit
	targets []incident.Target
}

func (*holdStep) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	if !slices.ContainsFunc(env.Case.ConfirmedHere(), func(t incident.Target) bool { return t.Unit != "" }) {
		return steps.Plan{Nothing: "no confirmed target runs in a systemd service"}, nil
	}
	if err := env.Units.Running(ctx); errors.Is(err, systemd.ErrAbsent) {
		return steps.Plan{Nothing: err.Error()}, nil
	} else if err != nil {
		return steps.Plan{}, err
	}
	var plan steps.Plan
	var waits []string
	var errs []error
	groups, reasons := holdGroups(env)
	for _, g := range groups {
		change := g.change(env)
		if record, _ := env.Case.Changes.Get(env.Step + "/" + change.ID); record.Undone {
			if alive, err := holdSees(ctx, env, g.isRoot); !alive {
				reasons, errs = append(reasons, g.unit.Name+" was released"), append(errs, err)
				continue
			}
		}
		switch err := env.Units.Manages(ctx, g.unit); {
		case err == nil:
			plan.Changes = append(plan.Changes, change)
		case errors.Is(err, systemd.ErrNoUnit):
			reasons = append(reasons, g.unit.Name+" no longer exists")
		case errors.Is(err, systemd.ErrForeign):
			if alive, err := holdSees(ctx, env, g.runs); alive || err != nil {
				waits = append(waits, g.foreign())
			} else {
				reasons = append(reasons, g.unit.Name+" belongs to another manager, and runs nothing now")
			}
		default:
			errs = append(errs, err)
		}
	}
	plan.Wait = strings.Join(waits, "; ")
	if len(plan.Changes) == 0 && plan.Wait == "" {
		plan.Nothing = strings.Join(reasons, "; ")
	}
	return plan, errors.Join(errs...)
}

// holdGroups sorts the confirmed targets by unit, and notes and returns why it
// left any out.
func holdGroups(env *steps.Env) (groups []holdGroup, reasons []string) {
	for _, t := range env.Case.ConfirmedHere() {
		unit, valid := systemd.UnitOf(t)
		var reason string
		switch i := slices.IndexFunc(groups, func(g holdGroup) bool { return g.unit == unit }); {
		case t.Unit == "":
		case !valid:
			reason = fmt.Sprintf("%q, where %s runs, is not a name that systemd gives a service", t.Unit, t.Label())
		case !t.OwnUnit:
			reason = fmt.Sprintf("%s runs more than %s, so it is not held and may start the workload again", unit.Name, t.Label())
		case i >= 0:
			groups[i].targets = append(groups[i].targets, t)
		default:
			groups = append(groups, holdGroup{unit, []incident.Target{t}})
		}
		if reason != "" {
			env.Report(incident.Note{Step: env.Step, Text: reason})
			reasons = append(reasons, reason)
		}
	}
	return groups, reasons
}

func holdSees(ctx context.Context, env *steps.Env, match func(*incident.Process) bool) (bool, error) {
	snapshot, err := env.Host.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(snapshot.Processes, match), nil
}

func (g holdGroup) isRoot(p *incident.Process) bool {
	return slices.ContainsFunc(g.targets, func(t incident.Target) bool { return t.Root == p.Pin })
}

func (g holdGroup) runs(p *incident.Process) bool {
	return g.isRoot(p) || strings.HasPrefix(p.Slice+"/", g.unit.Cgroup+"/")
}

var holdUserManager = regexp.MustCompile(`/user@(\d+)\.service/`)

// foreign says what to do about a unit whose manager the workload may control,
// so that neither a hold nor the manager's word for it would be worth anything.
func (g holdGroup) foreign() string {
	owner := "a manager other than the host's, as in a container"
	if m := holdUserManager.FindStringSubmatch(g.unit.Cgroup); m != nil {
		owner = "the manager of user " + m[1] + " (systemctl --user)"
	}
	return fmt.Sprintf("cannot hold %s, which belongs to %s and may be restarted: "+
		"once it is captured, mask and stop it there, then resume", g.unit.Name, owner)
}

func (g holdGroup) change(env *steps.Env) incident.Change {
	c := incident.Change{
		ID:      holdKey(g.unit.Name),
		Summary: "keep systemd from restarting " + g.unit.Name,
		Scope:   incident.ScopeTarget,
		Touches: []string{"unit:" + g.unit.Name},
		Undo:    incident.UndoLift,
		Effect:  incident.Restrains,
		Caveats: []string{
			"a reboot removes the hold, and root can lift it",
			"systemd is reloaded, which also loads any other unit file that has changed on disk",
			"while it is held, the unit's watchdog, stop commands and OnFailure= alerts do not run",
		},
	}
	if strings.Contains(g.unit.Name, "@") {
		c.Caveats = append(c.Caveats, "other instances of its template are not held")
	}
	for _, t := range g.targets {
		c.Targets = append(c.Targets, t.ID)
	}
	return c.With(systemd.Hold{Unit: g.unit, Case: env.Case.Case.ID})
}

var holdNotPlain = regexp.MustCompile(`[^\w.-]`)

// holdKey adds a hash where making a name plain could make two names one.
func holdKey(name string) string {
	if !holdNotPlain.MatchString(name) {
		return "unit-" + name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("unit-%s-%x", holdNotPlain.ReplaceAllString(name, "-"), sum[:4])
}

func (*holdStep) Apply(ctx context.Context, _ *steps.Env, w *steps.Writers, c incident.Change) error {
	var h systemd.Hold
	if err := c.Into(&h); err != nil {
		return err
	}
	return w.Units.Place(ctx, h)
}

func (s *holdStep) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	seen := s.Standing(ctx, env, c)
	return incident.Proof{Proved: seen.Force == incident.InForce, Detail: seen.Detail}
}

func (*holdStep) Undo(ctx context.Context, _ *steps.Env, w *steps.Writers, c incident.Change) error {
	var h systemd.Hold
	if err := c.Into(&h); err != nil {
		return err
	}
	return w.Units.Lift(ctx, h)
}

func (*holdStep) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	var h systemd.Hold
	if err := c.Into(&h); err != nil {
		return incident.Stands(incident.Unseen, "%v", err)
	}
	switch state, err := env.Units.Inspect(ctx, h); {
	case errors.Is(err, systemd.ErrAbsent):
		return incident.Stands(incident.Absent, "%v", err)
	case err != nil:
		return incident.Stands(incident.Unseen, "%s", incident.Explain(err))
	case !state.Present:
		return incident.Stands(incident.Absent, "this case has no hold on %s", h.Unit.Name)
	case len(state.Flaws) > 0:
		// Neither in force nor absent: a resume has to make it again, and undo to clear it away.
		return incident.Stands(incident.Unseen, "the hold on %s is incomplete: %s", h.Unit.Name, strings.Join(state.Flaws, "; "))
	default:
		return incident.Stands(incident.InForce, "%s", state.Detail)
	}
}
