package systemdtest

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"firebreak/internal/testbox"
)

func TestACommandSeesTheManagerAsItsHosts(t *testing.T) {
	if !testbox.Enter(t, testbox.Root, testbox.Cgroups, testbox.Systemd) {
		return
	}
	sd := Start(t)
	pid := sd.Run("worker.service", "[Service]\nExecStart=/bin/sleep 600\n")
	out, err := sd.Command("cat", "/proc/1/comm", "/proc/self/cgroup", "/proc/"+strconv.Itoa(pid)+"/cgroup").CombinedOutput()
	for _, want := range []string{"systemd\n", "0::/responder.scope\n", "0::/system.slice/worker.service\n"} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("no %q in %s (%v)", want, out, err)
		}
	}
}

func TestTheManagerCannotReachTheMachine(t *testing.T) {
	sd := Enter(t)
	if sd == nil {
		return
	}
	for line := range strings.Lines(sd.Systemctl("list-unit-files", "--no-legend")) {
		if _, err := os.Stat(unitDir + "/" + strings.Fields(line)[0]); err != nil {
			t.Errorf("a unit that is not ours: %s", line)
		}
	}
	if units := sd.Systemctl("list-units", "--no-legend", "--state=loaded", "--type=service,socket,timer"); units != "" {
		t.Errorf("it loaded %s", units)
	}
	for _, path := range []string{"/", "/etc", "/sys/kernel", "/proc/sys/kernel/panic", "/proc/sysrq-trigger"} {
		if unix.Access(path, unix.W_OK) == nil {
			t.Errorf("%s is writable", path)
		}
	}
	status, err := os.ReadFile("/proc/1/status")
	sd.must(err)
	sets := regexp.MustCompile(`(Cap\w+):\s+(\w+)`).FindAllStringSubmatch(string(status), -1)
	if len(sets) < 4 {
		t.Fatalf("no capabilities in %s", status)
	}
	for _, set := range sets {
		bits, err := strconv.ParseUint(set[2], 16, 64)
		sd.must(err)
		for _, c := range forbidden {
			if bits&(1<<c) != 0 {
				t.Errorf("%s has capability %d", set[1], c)
			}
		}
	}
}
