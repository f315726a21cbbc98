package systemdtest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Add gives the manager a unit, a template, or a drop-in ("x.service.d/y.conf").
func (s *Systemd) Add(name, text string) {
	s.t.Helper()
	s.write(name, text)
	s.Systemctl("daemon-reload")
}

// Run adds a service, starts it, and returns its main PID.
func (s *Systemd) Run(name, text string) int {
	s.t.Helper()
	s.Add(name, text)
	s.Systemctl("start", name)
	return s.MainPID(name)
}

// Systemctl runs systemctl, which must succeed, and returns what it printed.
func (s *Systemd) Systemctl(args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.Command("systemctl", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("systemctl %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Property returns one of a unit's properties, as systemctl shows it.
func (s *Systemd) Property(unit, name string) string {
	s.t.Helper()
	return s.Systemctl("show", "--value", "--property="+name, "--", unit)
}

// MainPID returns a service's main process, or 0 if it has none.
func (s *Systemd) MainPID(unit string) int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.Property(unit, "MainPID"))
	s.must(err)
	return pid
}

// Await waits until a unit's property has a value.
func (s *Systemd) Await(unit, name, want string) {
	s.t.Helper()
	s.Eventually(unit+" has "+name+"="+want, func() bool { return s.Property(unit, name) == want })
}

// Eventually waits until ok holds, and fails the test if it never does.
func (s *Systemd) Eventually(what string, ok func() bool) {
	s.t.Helper()
	for end := time.Now().Add(30 * time.Second); !ok(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(end) {
			s.t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func (s *Systemd) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(unitDir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(text), 0o644))
}
