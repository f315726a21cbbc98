package testbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestABoxForDaemonsOpensOnlyWhatIsItsOwn(t *testing.T) {
	if !Enter(t, Daemons) {
		return
	}
	for _, path := range []string{"/etc", "/opt", "/sys/kernel", "/proc/sys/kernel/panic", "/proc/sys/vm/overcommit_memory", "/sys/fs/cgroup/memory"} {
		if unix.Access(path, unix.W_OK) == nil {
			t.Errorf("%s is writable", path)
		}
	}
	Must(t, os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
	if dirs := cgroupsBelow("/sys/fs/cgroup"); len(dirs) != len(subtrees())+1 {
		t.Errorf("cgroups in reach: %v", dirs)
	}
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), "master:") {
		t.Errorf("a mount is tied to the machine's:\n%s", mounts)
	}
}

func TestABoxForDaemonsLeavesNoCgroupThoughOneIsFrozen(t *testing.T) {
	if !Daemons.met() {
		missing(t, Daemons.name, Daemons.install)
	}
	const script = `cd /sys/fs/cgroup; sleep 600 &
		if cd freezer; then f=freezer.state v=FROZEN; else f=cgroup.freeze v=1; fi 2>/dev/null
		mkdir held && echo $! >held/cgroup.procs && echo $v >held/$f && printf %s "$` + subtreesVar + `"`
	var out strings.Builder
	if code, err := Run([]string{"sh", "-c", script}, nil, &out, Daemons); code != 0 || err != nil || out.Len() == 0 {
		t.Fatalf("exit %d, %v: %s", code, err, &out)
	}
	for line := range strings.Lines(out.String()) {
		_, dir, _ := strings.Cut(strings.TrimSpace(line), ":")
		if _, err := os.Stat(dir); err == nil || !filepath.IsAbs(dir) {
			t.Errorf("left behind: %s", line)
		}
	}
}
