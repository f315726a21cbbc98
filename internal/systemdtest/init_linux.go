package systemdtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"firebreak/internal/jail"
)

const (
	// consoleVar names the manager's terminal, and marks the process that becomes it.
	consoleVar = "SYSTEMDTEST_CONSOLE"
	program    = "/lib/systemd/systemd"
	home       = "/run/systemdtest"
	unitDir    = home + "/units"
	emptyDir   = home + "/empty"
	cgroupRoot = "/sys/fs/cgroup"
)

// The test binary is turned aside before main. Package initialisation holds the
// main thread, whose cgroup namespace and bounding set the manager inherits.
func init() {
	if os.Getenv(consoleVar) == "" {
		return
	}
	fmt.Fprintln(os.Stderr, "systemdtest:", becomeManager())
	os.Exit(1)
}

func becomeManager() error {
	for _, stage := range []func() error{jail.Detach, mountKernel, hideUnits, mountConsole, dropPowers} {
		if err := stage(); err != nil {
			return err
		}
	}
	args := []string{program, "--system", "--unit=test.target", "--log-target=console", "--log-color=no", "--show-status=no"}
	return unix.Exec(program, args, []string{
		"container=systemdtest",
		// A colon at the end would bring the machine's own folders back.
		"SYSTEMD_UNIT_PATH=/run/systemd/transient:/run/systemd/system:" + unitDir,
		"SYSTEMD_GENERATOR_PATH=" + emptyDir,
		"SYSTEMD_ENVIRONMENT_GENERATOR_PATH=" + emptyDir,
	})
}

// mountKernel leaves nothing of the kernel's writable but the manager's own
// processes and cgroups.
func mountKernel() error {
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	if err := errors.Join(unix.Unmount(cgroupRoot, unix.MNT_DETACH), jail.Proc("/proc", 0)); err != nil {
		return err
	}
	for _, path := range []string{"/sys", "/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"} {
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err := errors.Join(jail.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""), jail.ReadOnly(path)); err != nil {
			return err
		}
	}
	return jail.Mount("cgroup2", cgroupRoot, "cgroup2", 0, "")
}

// hideUnits covers the machine's settings, units, generators and hooks, in case
// some version of systemd looks beyond the paths that it is given.
func hideUnits() error {
	for _, pattern := range []string{"/etc/systemd", "/usr/local/lib/systemd",
		"/lib/systemd/system", "/lib/systemd/system[-.]*", "/usr/lib/systemd/system", "/usr/lib/systemd/system[-.]*"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				continue
			}
			if err := jail.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=755"); err != nil {
				return err
			}
		}
	}
	return nil
}

func mountConsole() error { return jail.Bind(os.Getenv(consoleVar), "/dev/console") }

// forbidden are the capabilities whose reach no namespace bounds.
var forbidden = []uintptr{
	unix.CAP_SYS_MODULE, unix.CAP_SYS_TIME, unix.CAP_SYS_BOOT, unix.CAP_SYS_RAWIO, unix.CAP_SYSLOG,
	unix.CAP_MAC_ADMIN, unix.CAP_MAC_OVERRIDE, unix.CAP_AUDIT_CONTROL, unix.CAP_AUDIT_READ, unix.CAP_AUDIT_WRITE,
	unix.CAP_MKNOD, unix.CAP_SYS_TTY_CONFIG, unix.CAP_WAKE_ALARM, unix.CAP_BLOCK_SUSPEND,
}

func dropPowers() error {
	// Root would get an inheritable capability back at exec, bounding set or not.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return fmt.Errorf("read the capabilities: %w", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("clear the inheritable capabilities: %w", err)
	}
	for _, c := range forbidden {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); err != nil {
			return fmt.Errorf("drop capability %d: %w", c, err)
		}
	}
	return nil
}
