package contain

import (
	"slices"
	"testing"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/firewall"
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

func TestHelperTakesOneCanaryOnlyForTheSameWholeNamespace(t *testing.T) {
	whole := doubted{Block: firewall.Block{NetNS: 1, Who: firewall.Identity{All: true}}}
	cgroup := doubted{Block: firewall.Block{NetNS: 1, Who: firewall.Identity{Cgroup: "/a"}}}
	for name, c := range map[string]struct {
		proved, unproved doubted
		want             bool
	}{
		"the same namespace":   {whole, whole, true},
		"another namespace":    {whole, doubted{Block: firewall.Block{NetNS: 2, Who: whole.Who}}, false},
		"a privileged sidecar": {whole, doubted{whole.Block, "it is privileged"}, false},
		"a narrower block":     {cgroup, whole, false},
	} {
		far := helperFold(
			incident.Intent{Change: incident.Change{ID: "a", Step: "egress"}.With(c.proved)}, incident.Applied{Change: "a"}, incident.Proof{Change: "a", Proved: true},
			incident.Intent{Change: incident.Change{ID: "b", Step: "egress"}.With(c.unproved)}, incident.Applied{Change: "b"},
			incident.Step{ID: "egress", Status: incident.StepUnproved})
		if got, detail := helperJudge(far, "node", true); got != c.want {
			t.Errorf("%s: proved is %v: %s", name, got, detail)
		}
	}
}
