package testbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// subtreesVar has a line "controllers:folder" for each hierarchy of a box for daemons.
	subtreesVar   = "TESTBOX_SUBTREES"
	subtreePrefix = "firebreak-daemons-"
	slots         = 2
)

// reserve waits for a turn to run daemons, and makes the box's cgroups. It
// returns what to add to the box's environment.
func reserve() (env []string, release func(), err error) {
	slot, err := takeSlot()
	if err != nil {
		return nil, nil, err
	}
	var subtrees []*os.File
	release = func() {
		for _, dir := range subtrees {
			thaw(dir.Name())
		}
		for _, dir := range subtrees {
			removeCgroup(dir.Name())
			_ = dir.Close()
		}
		_ = unix.Close(slot)
	}
	var lines string
	for controllers, parent := range hierarchies() {
		dir, err := newSubtree(parent)
		if err == nil {
			subtrees = append(subtrees, dir)
			err = inheritCPUs(controllers, dir.Name())
		}
		if err != nil {
			release()
			return nil, nil, err
		}
		lines += controllers + ":" + dir.Name() + "\n"
	}
	if lines == "" {
		release()
		return nil, nil, errors.New("no cgroup hierarchy is mounted")
	}
	return []string{subtreesVar + "=" + lines, "PATH=" + kubeBin + ":" + boxPath}, release, nil
}

// takeSlot holds an abstract socket name: every test binary sees it, it ends
// with its owner, and it leaves no file. Nothing listens there.
func takeSlot() (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	for i := 0; ; i++ {
		err := unix.Bind(fd, &unix.SockaddrUnix{Name: fmt.Sprint("@", subtreePrefix, i%slots)})
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EADDRINUSE) {
			return 0, errors.Join(err, unix.Close(fd))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// hierarchies maps each hierarchy's controllers ("" for version 2) to the
// cgroup under which a box gets its own. Version 1's memory is left out, so
// that containers stay under the caller's limit.
func hierarchies() map[string]string {
	parents := map[string]string{}
	own, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(own)) {
		_, rest, _ := strings.Cut(line, ":")
		controllers, _, _ := strings.Cut(rest, ":")
		if dir := ownCgroup(controllers); dir != "" && !strings.Contains(controllers, "memory") {
			parents[controllers] = dir
		}
	}
	// Under version 2 alone, a cgroup that holds processes hands down no controllers.
	if dir := parents[""]; len(parents) == 1 && dir != "" && dir != "/sys/fs/cgroup" {
		parents[""] = filepath.Dir(dir)
	}
	return parents
}

// newSubtree makes a cgroup and keeps it locked. One that nobody has locked was
// left by a test binary that was killed, and is removed.
func newSubtree(parent string) (*os.File, error) {
	guard, err := lockDir(parent, 0)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	others, _ := filepath.Glob(filepath.Join(parent, subtreePrefix+"*"))
	for _, other := range others {
		if stale, err := lockDir(other, unix.LOCK_NB); err == nil {
			thaw(other)
			removeCgroup(other)
			_ = stale.Close()
		}
	}
	dir, err := os.MkdirTemp(parent, subtreePrefix)
	if err != nil {
		return nil, err
	}
	// A container's user must be able to look into its own cgroup.
	if err := os.Chmod(dir, 0o755); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return lockDir(dir, 0)
}

func lockDir(path string, flags int) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|flags); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// inheritCPUs fills a new version 1 cpuset, which admits no process while empty.
func inheritCPUs(controllers, dir string) error {
	if !strings.Contains(controllers, "cpuset") {
		return nil
	}
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(filepath.Dir(dir), name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), value, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
