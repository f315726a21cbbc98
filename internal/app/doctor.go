package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"firebreak/internal/config"
	"firebreak/internal/incident"
	"firebreak/playbooks"
	"firebreak/playbooks/runner"
	"firebreak/providers/firewall"
	"firebreak/providers/host"
	"firebreak/providers/program"
	"firebreak/providers/systemd"
	"firebreak/steps"
)

// Readiness says what one step lacks here.
type Readiness struct {
	Step  string   `json:"step"`
	Lacks []string `json:"lacks"`
}

// A notNeeded is why an ability is absent and not missed.
type notNeeded struct{ error }

// Doctor tries each ability, changing nothing, and says what that means for each step.
func Doctor(ctx context.Context, book *playbooks.Playbook, o config.Options) (checks []incident.Check, ready []Readiness) {
	var r runner.Runner
	connect(&r, o)
	lacking := map[steps.Ability]bool{}
	for _, probe := range []struct {
		ability steps.Ability
		can     string
		try     func() error
	}{
		{"case-folder", "can make a case", func() error { return canMakeCase(o) }},
		{steps.SeeProcesses, "can see every process and socket", func() error { return canSee(ctx, r.Readers.Host) }},
		{steps.ReadFiles, "can read and purge any user's files", func() error { return host.Lacks(host.ReadAll) }},
		{steps.Signal, "can freeze and kill any user's processes", func() error { return host.Lacks(host.SignalAll) }},
		{steps.Firewall, "can use nftables", firewall.Kernel{}.Usable},
		{steps.EndSockets, "can destroy sockets", func() error { return host.Lacks(host.EndSockets) }},
		{steps.Systemd, "can hold a systemd service", func() error {
			err := r.Readers.Units.Running(ctx)
			if errors.Is(err, systemd.ErrAbsent) {
				return notNeeded{err}
			}
			return err
		}},
		{steps.Sandbox, "can run the fail-closed probe in a sandbox", func() error { return program.CanSandbox(ctx) }},
		{steps.AWS, "can call AWS", func() error {
			if r.Readers.AWS == nil {
				return notNeeded{errors.New("AWS is not configured, so its keys become tasks; try it with --aws")}
			}
			_, err := r.Readers.AWS.Caller(ctx)
			return err
		}},
	} {
		check := incident.Check{ID: string(probe.ability), Status: incident.Pass, Detail: probe.can}
		err := probe.try()
		if _, fine := errors.AsType[notNeeded](err); fine {
			check.Status, check.Detail = incident.NotApplicable, err.Error()
		} else if err != nil {
			check.Status, check.Detail, check.Fix = incident.Fail, err.Error(), incident.Hint(err)
			lacking[probe.ability] = true
		}
		checks = append(checks, check)
	}
	for _, s := range book.Steps {
		if !s.Uses.Applies(o.Source()) {
			continue
		}
		step := Readiness{Step: s.ID, Lacks: []string{}}
		for _, ability := range s.Uses.Requires {
			if lacking[ability] {
				step.Lacks = append(step.Lacks, string(ability))
			}
		}
		ready = append(ready, step)
	}
	return checks, ready
}

func canSee(ctx context.Context, h host.Reader) error {
	if err := host.Lacks(host.SeeAll); err != nil {
		return err
	}
	snapshot, err := h.Snapshot(ctx)
	if err == nil && len(snapshot.Gaps) > 0 {
		return fmt.Errorf("cannot see %s: %s", snapshot.Gaps[0].Source, snapshot.Gaps[0].Cause)
	}
	return err
}

// canMakeCase tries the nearest folder that exists, and leaves nothing in it.
func canMakeCase(o config.Options) error {
	dir, err := o.CasesDir()
	for parent := dir; err == nil; parent = filepath.Dir(parent) {
		var trial string
		if trial, err = os.MkdirTemp(parent, ".firebreak-"); err == nil {
			return os.Remove(trial)
		}
		if errors.Is(err, os.ErrNotExist) && parent != filepath.Dir(parent) {
			err = nil
		}
	}
	return incident.WithHint(fmt.Errorf("cannot make a case in %s: %w", dir, err), "name another folder with --case, or set cases in the config")
}
