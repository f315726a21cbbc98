package testbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ownCgroup returns this process's folder in a version 1 controller's
// hierarchy, or in version 2 for "". It returns "" if that is not mounted.
func ownCgroup(controller string) string {
	roots, marker := []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}, "cgroup.controllers"
	if controller != "" {
		roots, marker = []string{"/sys/fs/cgroup/" + strings.TrimPrefix(controller, "name=")}, "tasks"
	}
	own, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(own)) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) != 3 || parts[1] != controller {
			continue
		}
		for _, root := range roots {
			if _, err := os.Stat(filepath.Join(root, parts[2], marker)); err == nil {
				return filepath.Join(root, parts[2])
			}
		}
	}
	return ""
}

func writable(dir string) bool {
	return dir != "" && os.Geteuid() == 0 && unix.Access(dir, unix.W_OK) == nil
}

// cgroupsBelow lists top and the cgroups under it, deepest first.
func cgroupsBelow(top string) (dirs []string) {
	_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			dirs = append(dirs, path)
		}
		return nil
	})
	slices.Reverse(dirs)
	return dirs
}

// thaw lets a box end: a process frozen under version 1 cannot die.
func thaw(top string) {
	for _, dir := range cgroupsBelow(top) {
		if f, err := os.OpenFile(filepath.Join(dir, "freezer.state"), os.O_WRONLY, 0); err == nil {
			_, _ = f.WriteString("THAWED")
			_ = f.Close()
		}
	}
}

func removeCgroup(top string) {
	for range 100 {
		dirs := cgroupsBelow(top)
		if len(dirs) == 0 {
			return
		}
		for _, dir := range dirs {
			_ = os.Remove(dir)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
