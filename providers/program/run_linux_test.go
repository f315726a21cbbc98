package program

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"firebreak/internal/testbox"
)

func shell(script string) Command {
	return Command{Args: []string{"/bin/sh", "-c", script}, Timeout: time.Minute}
}

func mustRun(t *testing.T, c Command) Result {
	t.Helper()
	r, err := New().Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// sleepers counts the box's sleep processes.
func sleepers() (n int) {
	all, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range all {
		if args, _ := os.ReadFile(file); bytes.HasPrefix(args, []byte("sleep\x00")) {
			n++
		}
	}
	return n
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("never saw that %s", what)
		}
	}
}

func TestACommandGetsItsInputAndNoMore(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	t.Setenv("OURS", "a")
	c := shell(`echo "$OURS$ADDED $PWD $(cat)"; [ "$(cut -d' ' -f5-7 /proc/$$/stat)" = "$$ $$ 0" ] && echo alone >&2; exit 3`)
	c.Env, c.Dir, c.Stdin = []string{"ADDED=b"}, "/tmp", []byte("in")
	if r := mustRun(t, c); r.Exit != 3 || string(r.Stdout) != "ab /tmp in\n" || string(r.Stderr) != "alone\n" {
		t.Errorf("exit %d, stdout %q, stderr %q", r.Exit, r.Stdout, r.Stderr)
	}
	if r := mustRun(t, shell("cat; head -c 3000000 /dev/zero")); r.Exit != 0 || len(r.Stdout) != streamLimit {
		t.Errorf("exit %d with %d bytes", r.Exit, len(r.Stdout))
	}
	if _, err := New().Run(t.Context(), Command{Args: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program: %v", err)
	}
	if _, err := New().Run(t.Context(), Command{}); err == nil {
		t.Error("an empty command ran")
	}
}

func TestTheWholeGroupIsEnded(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	c := shell("sleep 600 & sleep 600")
	c.Timeout = 300 * time.Millisecond
	if r := mustRun(t, c); !r.TimedOut || r.Exit != killed {
		t.Errorf("at the timeout: %+v", r)
	}
	c.Timeout = 0
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(300*time.Millisecond, cancel)
	if r, err := New().Run(ctx, c); err != nil || r.TimedOut || r.Exit != killed {
		t.Errorf("when cancelled: %+v, %v", r, err)
	}
	mustRun(t, shell("sleep 600 & exit 1"))
	eventually(t, "all had ended", func() bool { return sleepers() == 0 })
}

func TestADaemonOutlivesItsCommand(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	c := shell("exec 3<&0; (until [ -e /tmp/go ]; do sleep 0.1; done; echo late; touch /tmp/alive) <&3 & echo started")
	c.Stdin = []byte(strings.Repeat("unread", 100_000))
	if r := mustRun(t, c); r.Exit != 0 || r.TimedOut || string(r.Stdout) != "started\n" {
		t.Fatalf("%+v", r)
	}
	if err := os.WriteFile("/tmp/go", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the daemon could still print", func() bool { _, err := os.Stat("/tmp/alive"); return err == nil })
}
