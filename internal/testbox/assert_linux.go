package testbox

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Must fails the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until ok holds, and fails the test if it never does.
func Eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !ok(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Output runs cmd and returns its trimmed standard output. An error holds all that it printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// MustOutput is Output for a command that has to succeed.
func MustOutput(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := Output(cmd)
	Must(t, err)
	return out
}
