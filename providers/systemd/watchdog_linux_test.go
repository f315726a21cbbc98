package systemd

import (
	"os"
	"strconv"
	"syscall"
	"testing"

	"firebreak/internal/systemdtest"
)

func TestAFrozenWorkerOutlivesItsTimers(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	const text = "[Service]\nExecStart=/bin/sleep 600\nUser=nobody\nLimitCORE=0\n"
	for _, name := range []string{worker, "frozen.service", "unheld.service"} {
		sd.Add(name, text+"WatchdogSec=3s\n")
	}
	sd.Add("limited.service", text+"RuntimeMaxSec=3s\n")
	sd.Add("starting.service", text+"Type=notify\nTimeoutStartSec=3s\n")
	pids := map[string]int{}
	for _, name := range []string{worker, "frozen.service", "limited.service", "starting.service"} {
		sd.Systemctl("start", "--no-block", name)
		sd.Eventually(name+" runs", func() bool { return sd.MainPID(name) != 0 })
		place(t, name, "one")
		pids[name] = signal(t, sd, name, syscall.SIGSTOP)
	}
	const cell = "/sys/fs/cgroup/system.slice/frozen.service/firebreak-frozen"
	must(t, os.Mkdir(cell, 0o755))
	must(t, os.WriteFile(cell+"/cgroup.procs", []byte(strconv.Itoa(pids["frozen.service"])), 0))
	must(t, os.WriteFile(cell+"/cgroup.freeze", []byte("1"), 0))
	sd.Systemctl("daemon-reload")

	// This one starts last, so its watchdog is the last timer to run out.
	sd.Systemctl("start", "unheld.service")
	signal(t, sd, "unheld.service", syscall.SIGSTOP)
	sd.Await("unheld.service", "Result", "watchdog")
	for name, pid := range pids {
		if result := sd.Property(name, "Result"); !stopped(pid) || result != "success" {
			t.Errorf("%s was woken or killed: %s", name, result)
		}
	}
	if state, _ := os.ReadFile(cell + "/cgroup.freeze"); string(state) != "1\n" {
		t.Errorf("the freezer reads %q", state)
	}

	// Lifting the hold arms the watchdog again, for a process in a child cgroup too.
	must(t, os.WriteFile(cell+"/cgroup.freeze", []byte("0"), 0))
	lift(t, Hold{Unit{Name: "frozen.service"}, "one"})
	staysDown(t, sd, worker)
	sd.Await("frozen.service", "Result", "watchdog")
}
