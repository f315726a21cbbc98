package systemd

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"firebreak/internal/systemdtest"
	"firebreak/internal/testbox"
)

func TestAHostWithoutSystemd(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	if err := New().Running(t.Context()); !errors.Is(err, ErrAbsent) {
		t.Errorf("got %v", err)
	}
	must(t, New().Lift(t.Context(), Hold{Unit{Name: worker}, "one"}))
}

func TestAnotherNamespacesManagerIsNotOurs(t *testing.T) {
	if !testbox.Enter(t, testbox.Root, testbox.Cgroups, testbox.Systemd) {
		return
	}
	systemdtest.Start(t)
	if err := New().Running(t.Context()); !errors.Is(err, ErrAbsent) {
		t.Errorf("got %v", err)
	}
}

func TestEveryConnectionIsAnswered(t *testing.T) {
	if systemdtest.Enter(t) == nil {
		return
	}
	for range 500 {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		must(t, New().Running(ctx))
		cancel()
	}
}

func TestAStuckManagerIsGivenUpOn(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	const scope = "/sys/fs/cgroup/init.scope/"
	must(t, os.WriteFile(scope+"cgroup.freeze", []byte("1"), 0))
	sd.Eventually("the manager is frozen", func() bool {
		events, _ := os.ReadFile(scope + "cgroup.events")
		return strings.Contains(string(events), "frozen 1")
	})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := New().Running(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestACgroupsNameDoesNotChooseTheUnit(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Run(worker, restarting)
	for u, want := range map[Unit]error{
		{worker, "/system.slice/worker.service"}:                   nil,
		{worker, "/system.slice/other.service/worker.service"}:     ErrForeign,
		{worker, "/other.slice/worker.service"}:                    ErrForeign,
		{"gone.service", "/system.slice/gone.service"}:             ErrNoUnit,
		{worker, "/a.slice/box.scope/system.slice/worker.service"}: ErrForeign,
	} {
		h := Hold{u, "one"}
		if err := New().Place(t.Context(), h); !errors.Is(err, want) || exists(h.Path()) != (want == nil) {
			t.Errorf("%s: got %v, want %v", u.Cgroup, err, want)
		}
		lift(t, h)
	}
}

func TestStartSaysThatTheUnitFailed(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Add(worker, "[Service]\nType=notify\nExecStart=/bin/false\n")
	if err := New().Start(t.Context(), Unit{Name: worker}); err == nil || !strings.Contains(err.Error(), "failed (exit-code)") {
		t.Errorf("got %v", err)
	}
}
