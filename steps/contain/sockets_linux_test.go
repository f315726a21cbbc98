package contain

import (
	"bufio"
	"errors"
	"net"
	"os/exec"
	"strings"
	"testing"

	"firebreak/internal/incident"
	"firebreak/internal/steptest"
	"firebreak/internal/testbox"
	"firebreak/providers/files"
	"firebreak/providers/host"
	"firebreak/steps"
)

func TestASocketThatStillExistsIsUnproved(t *testing.T) {
	if !testbox.Enter(t, testbox.Bash) {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:7000")
	testbox.Must(t, err)
	defer listener.Close()
	// The shell leaves its child to init, as a child of firebreak's is never a target.
	cmd := exec.Command("bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/7000; sleep 600 & echo")
	out, err := cmd.StdoutPipe()
	testbox.Must(t, errors.Join(err, cmd.Start()))
	bufio.NewScanner(out).Scan()
	testbox.Must(t, cmd.Wait())

	local := host.New(net.DefaultResolver)
	env, c := steptest.New("sockets")
	env.Host, env.Files = local, files.New()
	snapshot, err := local.Snapshot(t.Context())
	testbox.Must(t, err)
	holder := snapshot.Processes[len(snapshot.Processes)-1]
	c.Confirm(incident.Target{ID: "t", Root: holder.Pin})
	step := &sockets{}
	plan, err := step.Plan(t.Context(), env)
	if err != nil || len(plan.Changes) != 1 {
		t.Fatalf("%+v, %v", plan, err)
	}
	if proof := step.Prove(t.Context(), env, plan.Changes[0]); proof.Proved || !strings.Contains(proof.Detail, "-> 127.0.0.1:7000") {
		t.Errorf("with nothing destroyed: %+v", proof)
	}
	testbox.Must(t, step.Apply(t.Context(), env, &steps.Writers{Host: local}, plan.Changes[0]))
	if proof := step.Prove(t.Context(), env, plan.Changes[0]); !proof.Proved {
		t.Errorf("once destroyed: %+v", proof)
	}
}
