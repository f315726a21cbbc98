package drill

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"firebreak/internal/jail"
)

// Paths inside the range.
const (
	// marker exists nowhere else, so no part is ever played on a real host.
	marker    = "/.firebreak-range"
	firebreak = "/opt/firebreak/firebreak"
)

// Inside reports whether this process runs in a range, and sees the range's processes.
func Inside() bool {
	first, _ := os.ReadFile("/proc/1/cmdline")
	return inRange() && strings.HasPrefix(string(first), initName+"\x00")
}

func inRange() bool {
	_, err := os.Stat(marker)
	return err == nil
}

// rangeInit is the range's PID 1.
func rangeInit(self, caseDir string, args []string) int {
	complaints := os.NewFile(3, "complaints")
	if err := furnish(self, caseDir); err != nil {
		fmt.Fprint(complaints, err)
		return 1
	}
	_ = complaints.Close()
	cmd := exec.Command(firebreak, append(args, "--case", caseDir)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	code, err := jail.Supervise(cmd)
	if err != nil {
		fmt.Fprintln(os.Stderr, "firebreak:", err)
		return 1
	}
	return code
}

// furnish gives the range a root of its own, in memory. Of the host it keeps
// the programs, read-only and for the sake of a real shell, and the case.
func furnish(self, caseDir string) error {
	const stage, old = "/tmp", "/.old"
	for _, step := range []func() error{
		jail.Detach,
		func() error { return jail.Tmpfs(stage, 0o755) },
		func() error { return jail.Proc(stage+"/proc", unix.MS_RDONLY) },
		func() error { return jail.Dev(stage + "/dev") },
		func() error { return borrowPrograms(stage) },
		func() error { return os.Mkdir(stage+old, 0o700) },
		func() error { return unix.PivotRoot(stage, stage+old) },
		func() error { return os.Chdir("/") },
		func() error { return bindSelf(old + self) },
		func() error { return jail.Bind(old+caseDir, caseDir) },
		func() error { return unix.Unmount(old, unix.MNT_DETACH) },
		func() error { return unix.Sethostname([]byte("drill-worker")) },
		func() error { return errors.Join(os.MkdirAll("/run", 0o755), os.MkdirAll("/tmp", 0o777)) },
		func() error { return os.WriteFile(marker, nil, 0o644) },
		layOut,
		tryNetwork,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func borrowPrograms(root string) error {
	for _, dir := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix"} {
		var err error
		if to, notLink := os.Readlink(dir); notLink == nil {
			err = os.Symlink(to, root+dir)
		} else if _, absent := os.Stat(dir); absent == nil {
			err = errors.Join(jail.Bind(dir, root+dir), jail.ReadOnly(root+dir))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindSelf puts this binary wherever it has a part to play.
func bindSelf(self string) error {
	for _, part := range []string{firebreak, interpreter(agentDir), interpreter(rebuiltDir), billing} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(part), 0o755), jail.Bind(self, part), jail.ReadOnly(part)); err != nil {
			return err
		}
	}
	return nil
}

// tryNetwork fails early where namespaces can be made but not used, as on Ubuntu.
func tryNetwork() error {
	_, err := jail.ThisNet()
	return err
}
