package systemd

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"firebreak/internal/systemdtest"
)

const (
	worker     = "worker.service"
	restarting = "[Service]\nExecStart=/bin/sleep 600\nRestart=always\nRestartSec=10ms\n"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// place holds a unit for a case, and checks that the hold is in effect.
func place(t *testing.T, name, id string) Hold {
	t.Helper()
	h := Hold{Unit{Name: name}, id}
	must(t, New().Place(t.Context(), h))
	if s := inspect(t, h); len(s.Flaws) > 0 || !s.Present {
		t.Fatalf("after placing the hold on %s: %+v", name, s)
	}
	return h
}

func lift(t *testing.T, h Hold) {
	t.Helper()
	must(t, New().Lift(t.Context(), h))
	if s := inspect(t, h); s.Present {
		t.Fatalf("after lifting the hold on %s: %+v", h.Unit.Name, s)
	}
}

func inspect(t *testing.T, h Hold) HoldState {
	t.Helper()
	s, err := New().Inspect(t.Context(), h)
	must(t, err)
	return s
}

// signal sends a signal to a unit's main process, and returns its PID.
func signal(t *testing.T, sd *systemdtest.Systemd, name string, s syscall.Signal) int {
	t.Helper()
	pid := sd.MainPID(name)
	if pid == 0 {
		t.Fatalf("%s is not running", name)
	}
	must(t, syscall.Kill(pid, s))
	return pid
}

func comesBack(t *testing.T, sd *systemdtest.Systemd, name string) {
	t.Helper()
	old := signal(t, sd, name, syscall.SIGKILL)
	sd.Eventually(name+" is back", func() bool { pid := sd.MainPID(name); return pid != 0 && pid != old })
}

// staysDown kills a unit's worker, and then even asks for a new one.
func staysDown(t *testing.T, sd *systemdtest.Systemd, name string) {
	t.Helper()
	signal(t, sd, name, syscall.SIGKILL)
	sd.Await(name, "ActiveState", "failed")
	sd.Systemctl("start", name)
	if pid := sd.MainPID(name); pid != 0 {
		t.Fatalf("%s came back as pid %d", name, pid)
	}
}

func stopped(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return strings.Contains(string(status), "T (stopped)")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
