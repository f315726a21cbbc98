package systemd

import (
	"errors"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"
	"time"

	"firebreak/internal/systemdtest"
)

func TestAKilledWorkerComesBackOnlyWithoutTheHold(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Run(worker, restarting+"RestartForceExitStatus=SIGKILL\n")
	sd.Add("pool@.service", restarting)
	sd.Systemctl("start", `pool@a\x2db.service`, "pool@other.service")
	must(t, sd.Command("systemd-run", "--unit=transient", "-pRestart=always", "/bin/sleep", "600").Run())
	for _, name := range []string{worker, `pool@a\x2db.service`, "transient.service"} {
		comesBack(t, sd, name)
		h := place(t, name, "one")
		staysDown(t, sd, name)
		comesBack(t, sd, "pool@other.service")
		lift(t, h)
		if active, state, err := New().Active(t.Context(), h.Unit); active || err != nil {
			t.Fatalf("after the lift %s is %s (%v)", name, state, err)
		}
		must(t, New().Start(t.Context(), h.Unit))
		comesBack(t, sd, name)
	}
}

func TestAForgottenTransientUnitIsStillHeldByName(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	run := func() error {
		return sd.Command("systemd-run", "--collect", "--unit="+worker, "-pRestart=always", "/bin/sleep", "600").Run()
	}
	must(t, run())
	h := place(t, worker, "one")
	signal(t, sd, worker, syscall.SIGKILL)
	sd.Await(worker, "LoadState", "not-found")
	if err := run(); sd.MainPID(worker) != 0 {
		t.Errorf("it was run again under the same name (%v)", err)
	}
	if s := inspect(t, h); len(s.Flaws) > 0 {
		t.Errorf("%+v", s)
	}
	lift(t, h)
	if err := New().Start(t.Context(), h.Unit); !errors.Is(err, ErrNoUnit) {
		t.Errorf("starting it: %v", err)
	}
}

func TestTheKillSetsNothingOff(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	const text = "[Unit]\nFailureAction=reboot\nSuccessAction=reboot\nStartLimitAction=reboot\nStartLimitBurst=1\n" +
		"OnFailure=alarm.target\nOnSuccess=alarm.target\n" +
		"[Service]\nExecStart=/bin/sleep 600\nExecStopPost=/bin/touch /tmp/ran\n"
	sd.Add("alarm.target", "[Unit]\nDescription=alarm\n")
	sd.Run(worker, text)
	sd.Run("clean.service", text+"SuccessExitStatus=SIGKILL\n")
	sd.Run("unheld.service", text)
	place(t, worker, "one")
	place(t, "clean.service", "one")
	staysDown(t, sd, worker)
	signal(t, sd, "clean.service", syscall.SIGKILL)
	sd.Await("clean.service", "ActiveState", "inactive")
	if got := sd.Systemctl("list-units", "--no-legend", "alarm.target", "reboot.target"); got != "" || exists("/tmp/ran") {
		t.Fatalf("set off %q, or ran the stop command", got)
	}
	signal(t, sd, "unheld.service", syscall.SIGKILL)
	sd.Await("alarm.target", "ActiveState", "active")
	sd.Await("reboot.target", "ActiveState", "active")
}

func TestNoTriggerStartsAHeldUnit(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Run(worker, "[Service]\nExecStart=/bin/sleep 600\n")
	sd.Add("worker.socket", "[Socket]\nListenFIFO=/run/worker.fifo\n")
	sd.Add("worker.timer", "[Timer]\nOnActiveSec=10ms\nOnUnitInactiveSec=10ms\nAccuracySec=1ms\n")
	sd.Add("keeper.target", "[Unit]\nUpholds=worker.service\n")
	sd.Systemctl("stop", worker)
	sd.Systemctl("start", "worker.socket", worker)
	h := place(t, worker, "one")
	staysDown(t, sd, worker)
	must(t, os.WriteFile("/run/worker.fifo", []byte("work"), 0))
	sd.Await("worker.socket", "Result", "trigger-limit-hit")
	sd.Systemctl("start", "worker.timer", "keeper.target")
	time.Sleep(300 * time.Millisecond)
	if pid := sd.MainPID(worker); pid != 0 {
		t.Fatalf("it came back as pid %d", pid)
	}
	sd.Systemctl("stop", "worker.timer", "keeper.target")
	lift(t, h)
	must(t, New().Start(t.Context(), h.Unit))
	sd.Await("worker.socket", "ActiveState", "active")
}

func TestLiftingRestoresTheUnit(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Run(worker, "[Unit]\nFailureAction=reboot\n"+restarting+"WatchdogSec=10min\nRuntimeMaxSec=1h\nExecStop=/bin/true\n")
	show := func() string {
		return sd.Systemctl("show", worker, "-pRestart,FailureAction,OnFailureJobMode,WatchdogUSec,WatchdogSignal,"+
			"RuntimeMaxUSec,TimeoutStartUSec,TimeoutAbortUSec,ExecStop,DropInPaths,MainPID,SubState,NeedDaemonReload")
	}
	before := show()
	h := place(t, worker, "one")
	place(t, worker, "one")
	lift(t, h)
	lift(t, h)
	if after := show(); after != before || exists(path.Dir(h.Path())) {
		t.Errorf("the folder stayed, or it was\n%s\nand is\n%s", before, after)
	}

	first, second := place(t, worker, "one"), place(t, worker, "two")
	lift(t, first)
	if s := inspect(t, second); len(s.Flaws) > 0 {
		t.Errorf("lifting one case's hold broke the other's: %+v", s)
	}
	if err := New().Start(t.Context(), h.Unit); err == nil || !strings.Contains(err.Error(), "held by case two") {
		t.Errorf("starting it: %v", err)
	}
	theirs := path.Join(path.Dir(h.Path()), "notes.txt")
	must(t, os.WriteFile(theirs, nil, 0o644))
	lift(t, second)
	if after := show(); after != before || !exists(theirs) {
		t.Errorf("another's file went, or it was\n%s\nand is\n%s", before, after)
	}
}

func TestInspectFindsAHoldThatDoesNotWork(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Run(worker, restarting)
	h := Hold{Unit{Name: worker}, "one"}
	expect := func(flaws ...string) {
		t.Helper()
		for _, flaw := range flaws {
			if s := inspect(t, h); !s.Present || !strings.Contains(strings.Join(s.Flaws, "; "), flaw) {
				t.Errorf("no %q in %+v", flaw, s)
			}
		}
	}
	must(t, h.write())
	expect("has not loaded")
	place(t, worker, "one")
	sd.Add(worker+".d/zzzzz.conf", "[Unit]\nConditionPathExists=\nFailureAction=reboot\nOnFailure=test.target\n"+
		"OnFailureJobMode=replace\n[Service]\nRestart=always\nRestartForceExitStatus=SIGKILL\nRuntimeMaxSec=1h\nExecStopPost=/bin/true\n")
	expect("Restart=always", "RestartForceExitStatus", "no condition", "RuntimeMaxSec", "FailureAction=reboot", "OnFailure=", "ExecStopPost")
	must(t, os.Remove(h.Path()))
	expect("drop-in is gone")
}

func TestAHoldStopsARestartThatIsAlreadyDue(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	sd.Run(worker, restarting+"RestartSec=3s\n")
	signal(t, sd, worker, syscall.SIGKILL)
	sd.Await(worker, "SubState", "auto-restart")
	h := place(t, worker, "one")
	sd.Await(worker, "ConditionResult", "no")
	if pid := sd.MainPID(worker); pid != 0 {
		t.Fatalf("it came back as pid %d", pid)
	}
	lift(t, h)
	must(t, New().Start(t.Context(), h.Unit))
}
