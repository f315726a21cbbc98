package testbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"firebreak/internal/jail"
)

// subtrees maps controllers to the box's cgroups. It is empty unless the box is for daemons.
func subtrees() map[string]string {
	dirs := map[string]string{}
	for line := range strings.Lines(os.Getenv(subtreesVar)) {
		controllers, dir, _ := strings.Cut(strings.TrimSpace(line), ":")
		dirs[controllers] = dir
	}
	return dirs
}

func joinSubtrees() error {
	for _, dir := range subtrees() {
		if err := os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0); err != nil {
			return err
		}
	}
	return nil
}

func fitForDaemons() error {
	if len(subtrees()) == 0 {
		return nil
	}
	for _, stage := range []func() error{mountSys, mountSubtrees, unlockNet} {
		if err := stage(); err != nil {
			return err
		}
	}
	// Everything was made private first, so the new peer groups end at the box.
	return jail.Mount("none", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

// mountSys shows the box's network devices in place of the machine's.
func mountSys() error {
	if err := unix.Unmount("/sys", unix.MNT_DETACH); err != nil {
		return err
	}
	return errors.Join(jail.Mount("sysfs", "/sys", "sysfs", 0, ""), jail.ReadOnly("/sys"))
}

func mountSubtrees() error {
	const root = "/sys/fs/cgroup"
	all := subtrees()
	if len(all) == 1 && all[""] != "" {
		if err := jail.Mount("cgroup2", root, "cgroup2", 0, ""); err != nil {
			return err
		}
		return delegate(root)
	}
	if err := jail.Tmpfs(root, 0o755); err != nil {
		return err
	}
	for controllers := range all {
		name, fstype, options := controllers, "cgroup", controllers
		if label, named := strings.CutPrefix(controllers, "name="); named {
			name, options = label, "none,"+controllers
		} else if controllers == "" {
			name, fstype = "unified", "cgroup2"
		}
		dir := filepath.Join(root, name)
		if err := errors.Join(os.Mkdir(dir, 0o755), jail.Mount(fstype, dir, fstype, 0, options)); err != nil {
			return err
		}
	}
	return nil
}

// delegate empties the box's version 2 root, which only then can hand down its controllers.
func delegate(root string) error {
	controllers, err := os.ReadFile(root + "/cgroup.controllers")
	err = errors.Join(err, os.Mkdir(root+"/init", 0o755), os.WriteFile(root+"/init/cgroup.procs", []byte("0"), 0))
	for name := range strings.FieldsSeq(string(controllers)) {
		err = errors.Join(err, os.WriteFile(root+"/cgroup.subtree_control", []byte("+"+name), 0))
	}
	return err
}

// unlockNet opens the net.* sysctls, which belong to the writer's network namespace.
func unlockNet() error {
	const dir = "/proc/sys/net"
	if err := jail.Mount(dir, dir, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return jail.Mount("none", dir, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

// killDaemons comes before the last thaw, or a daemon could freeze something
// again. From the box's PID 1, the signal reaches the box alone.
func killDaemons() {
	if os.Getpid() == 1 && len(subtrees()) > 0 {
		_ = unix.Kill(-1, unix.SIGKILL)
	}
}
