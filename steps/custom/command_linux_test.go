package custom

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"firebreak/internal/incident"
	"firebreak/internal/testbox"
	"firebreak/providers/host"
	"firebreak/providers/program"
	"firebreak/steps"
)

const hostileName = "$(touch hit); `touch hit` '\"\n${{ case_dir }}"

// oneProcess is a host on which only this process runs.
type oneProcess struct {
	host.Reader
	pin incident.Pin
}

func (oneProcess) Identity() incident.Host { return incident.Host{} }

func (h oneProcess) Snapshot(context.Context) (*incident.Snapshot, error) {
	return (&incident.Snapshot{Processes: []*incident.Process{{Pin: h.pin}}}).Index(), nil
}

// lastOutput is a case that keeps only its latest artifact.
type lastOutput struct {
	steps.Recorder
	strings.Builder
}

func (*lastOutput) Redact(text string) string { return text }

func (o *lastOutput) Artifact(_, _ string, write func(io.Writer) error) (incident.Artifact, error) {
	o.Reset()
	return incident.Artifact{}, write(o)
}

// planned plans s for one confirmed target, in an empty working folder.
func planned(t *testing.T, s *command) (*steps.Env, incident.Change) {
	t.Helper()
	t.Chdir(t.TempDir())
	pin := incident.Pin{PID: 4242, Start: 1}
	env := &steps.Env{Recorder: &lastOutput{}, Readers: steps.Readers{Host: oneProcess{pin: pin}}, Case: incident.Fold([]incident.Event{
		{Body: incident.Target{ID: "a", Name: hostileName, Root: pin}},
		{Body: incident.Finding{Level: incident.Confirmed, Target: "a", PID: pin.PID}},
	})}
	plan, err := s.Plan(t.Context(), env)
	if err != nil || len(plan.Changes) != 1 {
		t.Fatalf("%+v, %v", plan, err)
	}
	env.Programs = program.New()
	return env, plan.Changes[0]
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestRunProveUndo(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	ctx := t.Context()
	env, c := planned(t, &command{Run: []string{"touch", "a flag"}, Proof: []string{"test", "-e", "a flag"}, Revert: []string{"rm", "a flag"},
		Scope: incident.ScopeShared})
	// All that follows must come from the change, as it does in another process.
	s := &command{}
	equal(t, []any{c.Summary, c.Undo}, []any{`run touch "a flag"`, incident.UndoLift})
	equal(t, s.Prove(ctx, env, c), incident.Unproved("test exited 1"))
	equal(t, s.Standing(ctx, env, c).Force, incident.Unseen)
	equal(t, s.Apply(ctx, env, nil, c), nil)
	equal(t, s.Prove(ctx, env, c), incident.Proved(`test -e "a flag" exited 0`))
	env.Case.Apply(incident.Event{Body: incident.Intent{Change: c}})
	env.Case.Apply(incident.Event{Body: incident.Proof{Change: c.ID, Proved: true}})
	equal(t, s.Standing(ctx, env, c).Force, incident.InForce)
	equal(t, s.Undo(ctx, env, nil, c), nil)
	equal(t, s.Standing(ctx, env, c).Force, incident.Absent)
	env.Programs = nil
	equal(t, s.Standing(ctx, env, c).Force, incident.Unseen)
}

func TestFailures(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	for want, s := range map[string]*command{
		"sh exited 3: why":                                      {Run: []string{"sh", "-c", "echo noise >&2; echo why >&2; exit 3"}},
		"sleep was ended after 50ms":                            {Run: []string{"sleep", "3600"}, Timeout: 50 * time.Millisecond},
		"cannot start /no/such/tool: no such file or directory": {Run: []string{"/no/such/tool"}},
	} {
		env, c := planned(t, s)
		equal(t, fmt.Sprint(s.Apply(t.Context(), env, nil, c)), want)
		equal(t, []any{s.Prove(t.Context(), env, c), c.Undo}, []any{incident.Unproved("there is no command to prove it with"), incident.UndoNever})
	}
}

func TestATargetReachesTheCommandAsData(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	s := &command{Run: []string{"sh", "-c", `printf '%s|%s' "$FIREBREAK_TARGET_PID" "$FIREBREAK_TARGET_NAME"`}, Scope: incident.ScopeTarget}
	env, c := planned(t, s)
	for running, pid := range map[incident.Pin]string{{PID: 4242, Start: 1}: "4242", {PID: 9}: "4242", {PID: 4242, Start: 2}: ""} {
		env.Host = oneProcess{pin: running}
		equal(t, s.Apply(t.Context(), env, nil, c), nil)
		equal(t, env.Recorder.(*lastOutput).String(), "exit: 0\n--- stdout\n"+pid+"|"+hostileName+"\n--- stderr\n\n")
	}
	left, _ := os.ReadDir(".")
	equal(t, len(left), 0)
}
