package cgroupfs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrNotMounted says that no mount shows the cgroup.
var ErrNotMounted = errors.New("the cgroup hierarchy is not mounted")

// Dir returns the folder for a path from /proc/PID/cgroup: in the version 2
// hierarchy, or in the version 1 freezer. The folder itself may be gone.
func Dir(path string, v1 bool) (string, error) {
	if !strings.HasPrefix(path, "/") || slices.Contains(strings.Split(path, "/"), "..") {
		return "", ErrNotMounted
	}
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(table)) {
		left, right, _ := strings.Cut(line, " - ")
		mount, super := strings.Fields(left), strings.Fields(right)
		if len(mount) < 5 || len(super) < 3 || !isHierarchy(mount[4], super, v1) {
			continue
		}
		if rest, ok := strings.CutPrefix(path+"/", strings.TrimSuffix(mount[3], "/")+"/"); ok {
			return filepath.Join(mount[4], rest), nil
		}
	}
	return "", ErrNotMounted
}

func isHierarchy(point string, super []string, v1 bool) bool {
	fstype, magic := "cgroup2", int64(unix.CGROUP2_SUPER_MAGIC)
	if v1 {
		fstype, magic = "cgroup", unix.CGROUP_SUPER_MAGIC
	}
	if super[0] != fstype || (v1 && !slices.Contains(strings.Split(super[2], ","), "freezer")) {
		return false
	}
	// The table also lists mounts that something else now covers.
	var fs unix.Statfs_t
	return unix.Statfs(point, &fs) == nil && int64(fs.Type) == magic //nolint:unconvert // The type differs by architecture.
}

// Frozen reports whether every process in the cgroup's folder is frozen.
func Frozen(dir string) bool {
	events, _ := os.ReadFile(filepath.Join(dir, "cgroup.events"))
	state, _ := os.ReadFile(filepath.Join(dir, "freezer.state"))
	return strings.Contains(string(events), "frozen 1") || string(state) == "FROZEN\n"
}
