package contain

import (
	"slices"
	"testing"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

func helperFold(bodies ...any) *incident.State {
	state := &incident.State{}
	for _, body := range bodies {
		state.Apply(incident.Event{Time: time.Unix(1, 0), Body: body})
	}
	return state
}

func TestHelperIsOptionalOnlyWhereItsOwnPodIsProvedIsolated(t *testing.T) {
	bodies := []any{incident.Opened{Visit: incident.Visit{Steps: []incident.Outline{{ID: "isolate"}, {ID: "block"}, {ID: "later"}}}}}
	for _, made := range []struct {
		step, target string
		proved       bool
	}{{"isolate", "held", true}, {"isolate", "open", false}, {"block", "open", true}, {"later", "open", true}} {
		c := incident.Change{ID: made.step + "/" + made.target, Step: made.step, Targets: []string{made.target}, Effect: incident.Blocks, Undo: incident.UndoNamed}
		bodies = append(bodies, incident.Intent{Change: c}, incident.Proof{Change: c.ID, Proved: made.proved})
	}
	env := &steps.Env{Step: "block", Case: helperFold(bodies...)}
	for target, backs := range map[string][]string{"held": {"isolate"}, "open": {"isolate"}, "untouched": nil} {
		c := (&helperBlock{}).change(env, incident.Target{ID: target}, kube.Pod{})
		if c.Optional != (target == "held") || !slices.Equal(c.Backs, backs) {
			t.Errorf("%s: optional %v, backs %v", target, c.Optional, c.Backs)
		}
	}
}

func TestHelperIsProvedOnlyIfEveryBlockOnTheNodeIs(t *testing.T) {
	for status, want := range map[incident.Status]bool{incident.StepProved: true, incident.StepUnproved: false, incident.StepSkipped: false} {
		if got, detail := helperJudge(helperFold(incident.Step{ID: "egress", Status: status}), "node", true); got != want {
			t.Errorf("%s: proved is %v: %s", status, got, detail)
		}
	}
}
