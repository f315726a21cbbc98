package contain

import (
	"syscall"
	"testing"

	"firebreak/internal/incident"
	"firebreak/internal/systemdtest"
	"firebreak/providers/systemd"
	"firebreak/steps"
)

func TestHoldAgainstSystemd(t *testing.T) {
	sd := systemdtest.Enter(t)
	if sd == nil {
		return
	}
	const unit = "worker.service"
	pid := sd.Run(unit, "[Service]\nExecStart=/bin/sleep 600\nRestart=always\n")
	env, w, step := holdEnv(systemd.New(), holdTarget(unit)), &steps.Writers{Units: systemd.New()}, &holdStep{}
	c := holdPlan(t, env).Changes[0]
	expect := func(err error, want incident.Force) {
		t.Helper()
		standing, proof := step.Standing(t.Context(), env, c), step.Prove(t.Context(), env, c)
		if err != nil || standing.Force != want || proof.Proved != (want == incident.InForce) {
			t.Fatalf("want %s, got %+v and %+v (%v)", want, standing, proof, err)
		}
	}
	expect(nil, incident.Absent)
	expect(step.Apply(t.Context(), env, w, c), incident.InForce)
	expect(syscall.Kill(pid, syscall.SIGKILL), incident.InForce)
	sd.Await(unit, "ActiveState", "failed")
	sd.Add(unit+".d/zzzzz.conf", "[Service]\nRestart=always\n")
	expect(nil, incident.Unseen)
	expect(step.Undo(t.Context(), env, w, c), incident.Absent)
	expect(step.Undo(t.Context(), env, w, c), incident.Absent)
	if pid := sd.MainPID(unit); pid != 0 {
		t.Errorf("undo started pid %d", pid)
	}
}
