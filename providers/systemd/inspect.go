package systemd

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Inspect implements Reader.
func (*Manager) Inspect(ctx context.Context, h Hold) (state HoldState, err error) {
	if err := h.validate(); err != nil {
		return state, err
	}
	err = connect(ctx, func(b *bus) error {
		p, err := b.properties(h.Unit)
		if err != nil {
			return err
		}
		written, err := h.written()
		state = judge(h, p, written)
		return err
	})
	return state, err
}

func judge(h Hold, p properties, written bool) HoldState {
	loaded := slices.Contains(p.list("DropInPaths"), h.Path())
	s := HoldState{Present: written || loaded || p.watchdogSuspended() && len(p.holders()) == 0}
	switch load := p.text("LoadState"); {
	case !written && s.Present:
		s.Flaws = []string{"its drop-in is gone, but systemd still has some of its settings"}
	case !written:
		s.Flaws = []string{"its drop-in is not there"}
	case load == "not-found" || load == "masked":
		// A transient unit may be forgotten as soon as it ends.
		s.Detail = fmt.Sprintf("systemd cannot start %s, which is %s, and the drop-in is in place", h.Unit.Name, load)
		s.Flaws = timerFlaws(p)
	case !loaded:
		s.Flaws = []string{"systemd has not loaded its drop-in"}
	default:
		s.Detail = fmt.Sprintf("systemd has loaded the hold on %s: Restart=no, a start condition that fails, "+
			"no timer that would kill it, and no action on its end", h.Unit.Name)
		s.Flaws = slices.Concat(startFlaws(h, p), timerFlaws(p), endFlaws(p))
	}
	return s
}

// startFlaws finds what could bring the worker back. A later drop-in can
// override any of ours.
func startFlaws(h Hold, p properties) (flaws []string) {
	if restart := p.text("Restart"); restart != "no" {
		flaws = append(flaws, "Restart="+restart+" still applies")
	}
	for _, part := range property[[]any](p, "RestartForceExitStatus") {
		if codes, _ := part.([]int32); len(codes) > 0 {
			flaws = append(flaws, "RestartForceExitStatus= still applies")
			break
		}
	}
	if !p.forbiddenBy(h.Path()) {
		flaws = append(flaws, "no condition keeps it from being started")
	}
	return flaws
}

// timerFlaws finds what could end the worker before it is captured.
func timerFlaws(p properties) (flaws []string) {
	if p.watchdogArmed() {
		flaws = append(flaws, "its watchdog is still running")
	}
	if limit := p.usec("RuntimeMaxUSec"); limit != 0 && limit != never {
		flaws = append(flaws, "RuntimeMaxSec= still applies")
	}
	if state := p.text("SubState"); state == "stop-sigterm" || state == "final-sigterm" {
		flaws = append(flaws, "systemd is already stopping it, and may kill it before it is captured")
	}
	return flaws
}

// endFlaws finds what the worker's death would set off.
func endFlaws(p properties) (flaws []string) {
	for _, name := range []string{"FailureAction", "SuccessAction", "StartLimitAction"} {
		if action := p.text(name); action != "" && action != "none" {
			flaws = append(flaws, name+"="+action+" still applies")
		}
	}
	for _, name := range []string{"OnFailure", "OnSuccess"} {
		if units := p.list(name); len(units) > 0 && p.text(name+"JobMode") != "triggering" {
			flaws = append(flaws, fmt.Sprintf("%s= would still start %s", name, strings.Join(units, ", ")))
		}
	}
	for _, name := range []string{"ExecStop", "ExecStopPost"} {
		if len(property[[][]any](p, name)) > 0 {
			flaws = append(flaws, name+"= would still run")
		}
	}
	return flaws
}
