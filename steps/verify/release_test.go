package verify

import (
	"context"
	"strings"
	"testing"

	"firebreak/internal/incident"
	"firebreak/internal/steptest"
	"firebreak/providers/systemd"
)

type unitIn struct {
	systemd.Reader
	state string
}

func (u unitIn) Active(context.Context, systemd.Unit) (bool, string, error) {
	return u.state == "active", u.state, nil
}

func TestAReleaseIsUnprovedUntilAllIsLiftedAndRunning(t *testing.T) {
	env, c := steptest.New("release")
	c.Report(incident.Intent{Change: incident.Change{ID: "egress/t", Undo: incident.UndoLift}})
	change := incident.Change{Lifts: []string{"egress/t"}}.With(released{Units: []systemd.Unit{{Name: "agent.service"}}})
	expect := func(state string, proved bool, says string) {
		t.Helper()
		env.Units = unitIn{state: state}
		if proof := (&release{}).Prove(t.Context(), env, change); proof.Proved != proved || !strings.Contains(proof.Detail, says) {
			t.Errorf("want %q: %+v", says, proof)
		}
	}
	expect("active", false, "egress/t is still in force")
	c.Report(incident.Undone{Change: "egress/t"})
	expect("failed", false, "agent.service is not running: failed")
	expect("active", true, "agent.service is active")
}
