package systemdtest

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"firebreak/internal/testbox"
)

const (
	insideVar     = "SYSTEMDTEST_INSIDE"
	managerCgroup = cgroupRoot + "/systemdtest"
)

// Systemd is a running system manager. Every PID that it gives or takes is one
// of the manager's namespace.
type Systemd struct {
	t *testing.T
	// pid is the manager as the box sees it, and 0 in a test that runs beside it.
	pid int
	// session is the cgroup that commands run in, as a login's would be.
	session int
}

// Start boots a manager, which ends with the test. A box has room for one.
func Start(t *testing.T) *Systemd {
	t.Helper()
	if _, err := os.Stat(testbox.Self); err != nil {
		t.Fatal("systemdtest.Start must be called inside testbox.Enter")
	}
	s := &Systemd{t: t}
	s.must(os.Mkdir(home, 0o755))
	s.must(os.Mkdir(unitDir, 0o755))
	s.must(os.Mkdir(emptyDir, 0o755))
	// There is no journal to send a service's output to.
	s.must(os.MkdirAll("/run/systemd/system.conf.d", 0o755))
	s.must(os.WriteFile("/run/systemd/system.conf.d/test.conf", []byte("[Manager]\nDefaultStandardOutput=null\n"), 0o644))
	// Services depend on these by default. They are empty, so that even a
	// reboot only makes a target active, where a test can see it.
	for _, name := range []string{"test", "sysinit", "basic", "shutdown", "reboot"} {
		s.write(name+".target", "[Unit]\nDefaultDependencies=no\n")
	}
	console := s.console()
	cmd := exec.Command(testbox.Self)
	cmd.Env = []string{consoleVar + "=" + console.Name()}
	cmd.Stderr = console
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS,
		Setsid: true, UseCgroupFD: true, CgroupFD: s.cgroup(managerCgroup)}
	s.must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	s.pid = cmd.Process.Pid
	s.Eventually("the manager listens", func() bool {
		_, err := os.Stat("/run/systemd/private")
		return err == nil
	})
	s.session = s.cgroup(managerCgroup + "/responder.scope")
	s.Await("test.target", "ActiveState", "active")
	return s
}

// Enter is testbox.Enter and Start for a test that itself has to see the
// manager as its host's. It returns nil, unless the test is running there.
func Enter(t *testing.T) *Systemd {
	t.Helper()
	if os.Getenv(insideVar) != "" {
		return &Systemd{t: t}
	}
	if !testbox.Enter(t, testbox.Root, testbox.Cgroups, testbox.Systemd) {
		return nil
	}
	var pattern []string
	for part := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(part)+"$")
	}
	cmd := Start(t).Command(testbox.Self, "-test.run="+strings.Join(pattern, "/"), "-test.v")
	cmd.Env = append(os.Environ(), insideVar+"=1")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("beside the manager (%v):\n%s", err, out)
	}
	return nil
}

// Command returns a command that sees the manager as its host's. After Start it
// runs in / as the child of nsenter, which passes on its exit code but no signal.
func (s *Systemd) Command(name string, args ...string) *exec.Cmd {
	if s.pid == 0 {
		return exec.Command(name, args...)
	}
	enter := []string{"--target", strconv.Itoa(s.pid), "--pid", "--mount", "--cgroup", "--", name}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: s.session}
	return cmd
}

// cgroup makes a cgroup and returns a descriptor for it.
func (s *Systemd) cgroup(path string) int {
	s.t.Helper()
	s.must(os.Mkdir(path, 0o755))
	dir, err := os.Open(path)
	s.must(err)
	s.t.Cleanup(func() { _ = dir.Close() })
	return int(dir.Fd())
}

// console returns a terminal for the manager's log, which a failed test prints.
func (s *Systemd) console() *os.File {
	s.t.Helper()
	master, terminal, err := pty.Open()
	s.must(err)
	log, err := os.Create(filepath.Join(home, "console.log"))
	s.must(err)
	go func() { _, _ = io.Copy(log, master) }()
	s.t.Cleanup(func() {
		if text, _ := os.ReadFile(log.Name()); s.t.Failed() {
			s.t.Logf("systemd's log:\n%s", text)
		}
		_, _, _ = terminal.Close(), master.Close(), log.Close()
	})
	return terminal
}

func (s *Systemd) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
