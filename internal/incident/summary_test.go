package incident

import (
	"slices"
	"testing"
	"time"
)

func TestVerdictContainmentAndExit(t *testing.T) {
	one := func(bodies ...any) []any { return bodies }
	and := func(first []any, more ...any) []any { return slices.Concat(first, more) }
	made := func(step string, undo Undo, effect Effect) []any {
		return one(Intent{Change{ID: step, Step: step, Targets: []string{"a"}, Undo: undo, Effect: effect}},
			Applied{Change: step}, Proof{Change: step, Proved: true}, Step{ID: step, Status: StepProved})
	}
	looked := one(Step{ID: "look", Status: StepDone})
	gap := and(looked, Gap{Step: "look"})
	odd := Finding{ID: "odd", Level: Suspicious, Target: "b", PID: 8}
	injected := Finding{ID: "text", Level: Injection}
	shell := and(looked, Target{ID: "a"}, Finding{ID: "shell", Level: Confirmed, Target: "a", PID: 7})
	blocked := and(shell, made("egress", UndoLift, Blocks)...)
	failed, waits := Step{ID: "x", Status: StepFailed}, Step{ID: "y", Status: StepWaiting}

	for name, c := range map[string]struct {
		bodies    []any
		verdict   Verdict
		contained Containment
		exit      int
	}{
		"nothing found":        {and(looked, Finding{Level: Info}), "clean", "n/a", 0},
		"triage unfinished":    {nil, "inconclusive", "n/a", 5},
		"triage failed":        {one(Step{ID: "look", Status: StepFailed}), "inconclusive", "n/a", 1},
		"a gap":                {gap, "inconclusive", "n/a", 5},
		"a gap, since closed":  {and(gap, Started{ID: "look"}, looked[0]), "clean", "n/a", 0},
		"injection beats gap":  {and(gap, injected), "injection", "n/a", 3},
		"injection cleaned":    {and(looked, injected, Task{ID: "t", About: "injection"}, Answer{Task: "t"}), "injection", "n/a", 0},
		"suspicious":           {and(looked, injected, odd), "suspicious", "n/a", 3},
		"dismissed":            {and(looked, odd, Dismissal{Findings: []string{"odd"}}), "clean", "n/a", 0},
		"dismissed, now worse": {and(looked, odd, Dismissal{Findings: []string{"odd"}}, Finding{ID: "odd", Level: Confirmed}), "compromised", "no", 3},
		"confirmed stays":      {and(shell, Finding{ID: "shell", Level: Info}), "compromised", "no", 3},
		"only frozen":          {and(shell, made("freeze", UndoLift, Restrains)...), "compromised", "unproved", 3},
		"blocked":              {blocked, "compromised", "proved", 0},
		"killed":               {and(shell, made("kill", UndoNever, Ends)...), "compromised", "proved", 0},
		"block undone":         {and(blocked, Undone{Change: "egress"}), "compromised", "no", 3},
		"block vanished":       {and(blocked, Standing{Change: "egress", Force: Absent}), "compromised", "no", 3},
		"block unproved":       {and(blocked, Proof{Change: "egress"}, Step{ID: "egress", Status: StepUnproved}), "compromised", "unproved", 1},
		"another suspect":      {and(blocked, odd), "compromised", "proved", 3},
		"failed beats waiting": {and(shell, waits, failed), "compromised", "no", 1},
		"waiting beats open":   {and(shell, waits), "compromised", "no", 4},
		"a check fails":        {and(gap, Check{ID: "c", Status: Fail}), "inconclusive", "n/a", 3},
		"a check is unknown":   {and(looked, Check{ID: "c", Status: Unknown}), "clean", "n/a", 5},
		"waived, and a warn":   {and(looked, Check{ID: "c", Status: Fail}, Answer{Task: "waive-c"}, Check{ID: "d", Status: Warn}), "clean", "n/a", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := &State{Visit: Visit{Steps: []Outline{{ID: "look", Triage: true}}}}
			for _, body := range c.bodies {
				s.Apply(Event{Time: time.Unix(1, 0), Body: body})
			}
			equal(t, []any{s.Verdict(), s.Contained(), s.Exit()}, []any{c.verdict, c.contained, c.exit})
		})
	}
}

func TestALogAloneConfirmsNoTarget(t *testing.T) {
	s := Fold([]Event{{Body: Target{ID: "a"}}, {Body: Finding{Level: Confirmed, Target: "a", File: "agent.log"}}})
	equal(t, []any{s.Verdict(), s.Level("a"), len(s.Confirmed())}, []any{VerdictCompromised, Suspicious, 0})
}
