package jail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Mount is mount(2) with an error that says what was being mounted.
func Mount(source, target, fstype string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, fstype, flags, data); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}

// Detach keeps later mounts from reaching the parent namespace. It refuses
// unless the caller is the first process of a new PID namespace.
func Detach() error {
	if os.Getpid() != 1 {
		return errors.New("not inside a new PID namespace")
	}
	return Mount("none", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
}

// Tmpfs mounts an empty folder over dir, making dir if need be.
func Tmpfs(dir string, mode uint32) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("mode=%o", mode))
}

// Proc mounts this PID namespace's /proc on dir.
func Proc(dir string, flags uintptr) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return Mount("proc", dir, "proc", flags|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

// Bind shows the file or folder source at target, making target if need be.
func Bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil {
		err = os.WriteFile(target, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// ReadOnly forbids writes to the mount at path and, from Linux 5.12, to the
// mounts below it.
func ReadOnly(path string) error {
	err := unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if err == nil {
		return nil
	}
	// A user namespace may not clear the flags that it inherited.
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return fmt.Errorf("inspect %s: %w", path, err)
	}
	kept := uintptr(fs.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return Mount("none", path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|kept, "")
}

// Dev fills dir with the harmless devices and terminals of its own.
func Dev(dir string) error {
	if err := Tmpfs(dir, 0o755); err != nil {
		return err
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		if err := Bind("/dev/"+name, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for name, to := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		if err := os.Symlink(to, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if err := Tmpfs(filepath.Join(dir, "shm"), 0o1777); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, "pts"), 0o755); err != nil {
		return err
	}
	return Mount("devpts", filepath.Join(dir, "pts"), "devpts", 0, "newinstance,ptmxmode=666")
}
