package testbox

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheBoxHidesTheMachine(t *testing.T) {
	if !Enter(t) {
		return
	}
	if pids, _ := filepath.Glob("/proc/[0-9]*"); len(pids) != 2 {
		t.Errorf("processes in sight: %v", pids)
	}
	if links, _ := net.Interfaces(); len(links) == 0 || links[0].Name != "lo" {
		t.Errorf("interfaces: %v", links)
	}
	if routes, _ := os.ReadFile("/proc/net/route"); len(routes) > 128 {
		t.Errorf("a route leads out:\n%s", routes)
	}
	for _, dir := range []string{"/root", "/home", "/var/log", "/sys/fs/cgroup"} {
		if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
			t.Errorf("%s is not empty: %v %v", dir, entries, err)
		}
	}
	for _, path := range []string{"/etc", "/usr", ".", "/proc/sys/kernel/panic", "/run/box/proc/sys/kernel/panic"} {
		if unix.Access(path, unix.W_OK) == nil {
			t.Errorf("%s is writable", path)
		}
	}
}

func TestTheBoxHasOnlyItsOwnCgroups(t *testing.T) {
	if !Enter(t, Cgroups) {
		return
	}
	if dirs := cgroupsBelow("/sys/fs/cgroup"); len(dirs) != 1 {
		t.Errorf("cgroups in reach: %v", dirs)
	}
	// Only a cgroup below the machine's root has this file.
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.freeze"); err != nil {
		t.Error(err)
	}
}
