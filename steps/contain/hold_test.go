package contain

import (
	"context"
	"errors"
	"strings"
	"testing"

	"firebreak/internal/incident"
	"firebreak/internal/steptest"
	"firebreak/providers/host"
	"firebreak/providers/systemd"
	"firebreak/steps"
)

type holdFakeUnits struct {
	systemd.Reader
	running, manages error
}

func (f holdFakeUnits) Running(context.Context) error               { return f.running }
func (f holdFakeUnits) Manages(context.Context, systemd.Unit) error { return f.manages }

func (f holdFakeUnits) Inspect(context.Context, systemd.Hold) (systemd.HoldState, error) {
	return systemd.HoldState{}, f.running
}

type holdFakeHost struct {
	host.Reader
	processes []*incident.Process
}

func (f holdFakeHost) Snapshot(context.Context) (*incident.Snapshot, error) {
	return (&incident.Snapshot{Processes: f.processes}).Index(), nil
}

func holdTarget(unit string) incident.Target {
	return incident.Target{ID: "t-" + unit, Name: "crewai", Root: incident.Pin{PID: 40, Start: 7},
		Unit: unit, Cgroup: "/system.slice/" + unit, OwnUnit: true}
}

func holdEnv(units systemd.Reader, targets ...incident.Target) *steps.Env {
	env, c := steptest.New("hold")
	env.Units, env.Host = units, holdFakeHost{}
	for _, target := range targets {
		c.Confirm(target)
	}
	return env
}

func holdPlan(t *testing.T, env *steps.Env) steps.Plan {
	t.Helper()
	plan, err := Hold.New().(steps.Actor).Plan(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestHoldPlansOneChangeAUnit(t *testing.T) {
	again := holdTarget("a.service")
	again.ID = "again"
	env := holdEnv(holdFakeUnits{}, holdTarget("a.service"), again, holdTarget("b@c.service"), holdTarget("b:c.service"))
	env.Report(holdTarget("unconfirmed.service"))
	changes := holdPlan(t, env).Changes
	if len(changes) != 3 || changes[1].ID == changes[2].ID || holdNotPlain.MatchString(changes[1].ID) {
		t.Fatalf("%+v", changes)
	}
	c := changes[0]
	if c.ID != "unit-a.service" || len(c.Targets) != 2 || c.Touches[0] != "unit:a.service" ||
		c.Scope != incident.ScopeTarget || c.Undo != incident.UndoLift || c.Effect != incident.Restrains {
		t.Errorf("%+v", c)
	}
}

func TestHoldSaysWhyItPlansNothing(t *testing.T) {
	shared := holdTarget("cron.service")
	shared.OwnUnit = false
	for want, c := range map[string]struct {
		env   *steps.Env
		notes int
	}{
		"no confirmed target":    {holdEnv(nil, holdTarget("")), 0},
		"does not run systemd":   {holdEnv(holdFakeUnits{running: systemd.ErrAbsent}, holdTarget("a.service")), 0},
		"no longer exists":       {holdEnv(holdFakeUnits{manages: systemd.ErrNoUnit}, holdTarget("a.service")), 0},
		"cron.service runs more": {holdEnv(holdFakeUnits{}, shared), 1},
		"is not a name":          {holdEnv(holdFakeUnits{}, holdTarget("a\nb.service")), 1},
	} {
		plan := holdPlan(t, c.env)
		if len(plan.Changes) > 0 || !strings.Contains(plan.Nothing, want) || len(c.env.Case.Notes) != c.notes {
			t.Errorf("%s: %+v, with notes %v", want, plan, c.env.Case.Notes)
		}
	}
}

func TestHoldWaitsWhileAUsersUnitRuns(t *testing.T) {
	target := holdTarget("a.service")
	target.Cgroup = "/user.slice/user-1000.slice/user@1000.service/app.slice/a.service"
	env := holdEnv(holdFakeUnits{manages: systemd.ErrForeign}, target)
	env.Host = holdFakeHost{processes: []*incident.Process{{Pin: incident.Pin{PID: 99}, Slice: target.Cgroup}}}
	if plan := holdPlan(t, env); len(plan.Changes) > 0 || !strings.Contains(plan.Wait, "user 1000") {
		t.Errorf("while it runs: %+v", plan)
	}
	env.Host = holdFakeHost{}
	if plan := holdPlan(t, env); plan.Wait != "" || plan.Nothing == "" {
		t.Errorf("once it is stopped: %+v", plan)
	}
}

func TestHoldLeavesAReleasedUnitAlone(t *testing.T) {
	target := holdTarget("a.service")
	env := holdEnv(holdFakeUnits{}, target)
	c := holdPlan(t, env).Changes[0]
	c.ID = "hold/" + c.ID
	env.Report(incident.Intent{Change: c})
	env.Report(incident.Undone{Change: c.ID})
	if plan := holdPlan(t, env); len(plan.Changes) > 0 || !strings.Contains(plan.Nothing, "released") {
		t.Errorf("with the target gone: %+v", plan)
	}
	env.Host = holdFakeHost{processes: []*incident.Process{{Pin: target.Root}}}
	if plan := holdPlan(t, env); len(plan.Changes) != 1 {
		t.Errorf("with the target alive: %+v", plan)
	}
}

func TestHoldIsUnseenWhenSystemdIsSilent(t *testing.T) {
	env := holdEnv(holdFakeUnits{}, holdTarget("a.service"))
	c, step := holdPlan(t, env).Changes[0], &holdStep{}
	env.Units = holdFakeUnits{running: errors.New("no answer")}
	if s := step.Standing(t.Context(), env, c); s.Force != incident.Unseen || s.Detail != "no answer" {
		t.Errorf("%+v", s)
	}
	if _, err := step.Plan(t.Context(), env); err == nil {
		t.Error("the plan hid the error")
	}
}
