package testbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience is generous because two boxes may share two cores with a compiler.
const patience = 90 * time.Second

// RequireDaemons fails the test unless it is inside a box that is fit for daemons.
func RequireDaemons(t *testing.T) {
	t.Helper()
	if os.Getenv(stageVar) != "inside" || len(subtrees()) == 0 {
		t.Fatal("must be called inside testbox.Enter with Docker, Kubernetes or Daemons")
	}
}

// A Daemon is a server that ends with the box. A failed test prints the tail of its log.
type Daemon struct {
	cmd   *exec.Cmd
	name  string
	ended chan struct{}
}

// NewDaemon prepares a daemon that logs to /var/log/PROGRAM.log.
func NewDaemon(t *testing.T, program string, args ...string) *Daemon {
	t.Helper()
	RequireDaemons(t)
	d := &Daemon{cmd: exec.Command(program, args...), name: filepath.Base(program), ended: make(chan struct{})}
	log, err := os.OpenFile("/var/log/"+d.name+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	Must(t, err)
	d.cmd.Dir, d.cmd.Stdout, d.cmd.Stderr = "/", log, log
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := os.ReadFile(log.Name())
			lines := strings.Split(string(text), "\n")
			t.Logf("the end of %s:\n%s", log.Name(), strings.Join(lines[max(0, len(lines)-20):], "\n"))
		}
		_ = log.Close()
	})
	return d
}

// StartDaemon is NewDaemon and Start.
func StartDaemon(t *testing.T, program string, args ...string) *Daemon {
	t.Helper()
	d := NewDaemon(t, program, args...)
	Must(t, d.Start())
	return d
}

// Start runs the daemon in the calling thread's namespaces.
func (d *Daemon) Start() error {
	if err := d.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = d.cmd.Wait()
		close(d.ended)
	}()
	return nil
}

// Await is Eventually, but gives up as soon as the daemon ends.
func (d *Daemon) Await(t *testing.T, what string, ok func() bool) {
	t.Helper()
	Eventually(t, what, func() bool {
		t.Helper()
		select {
		case <-d.ended:
			t.Fatalf("%s ended (%v) before %s", d.name, d.cmd.ProcessState, what)
		default:
		}
		return ok()
	})
}

// Stop signals the daemon and waits for its end.
func (d *Daemon) Stop(t *testing.T, signal syscall.Signal) {
	t.Helper()
	_ = d.cmd.Process.Signal(signal)
	select {
	case <-d.ended:
	case <-time.After(patience):
		t.Fatalf("%s did not stop", d.name)
	}
}
