package dockertest

import (
	"os"
	"strings"
	"testing"
	"time"

	"firebreak/internal/imagetest"
	"firebreak/internal/testbox"
)

func TestACompromisedContainerSendsToTheOutside(t *testing.T) {
	if !testbox.Enter(t, testbox.Docker) {
		return
	}
	began := time.Now()
	d := Start(t)
	t.Log("started in", time.Since(began))
	d.CLI(t, "run", "-d", "--name=agent", "-e", "COMPROMISE="+d.Outside.Addr, imagetest.Agent)
	d.CLI(t, "network", "create", "own")
	d.CLI(t, "run", "-d", "--name=bare", "--network=own", imagetest.Distroless)
	agent, bare := d.IP(t, "agent"), d.IP(t, "bare")
	d.Outside.Flowing(t, agent)
	if logs := d.CLI(t, "logs", "agent"); !strings.Contains(logs, imagetest.FallbackLine) {
		t.Errorf("logs: %q", logs)
	}
	d.CLI(t, "exec", "agent", "test", "-s", imagetest.StateFile)
	cgroups, err := os.ReadFile("/proc/" + d.Inspect(t, "agent", "{{.State.Pid}}") + "/cgroup")
	testbox.Must(t, err)
	t.Logf("%s%s", cgroups, d.Inspect(t, "agent", "{{.LogPath}} {{.Driver}}"))
	if want := "0::/docker/" + d.Inspect(t, "agent", "{{.Id}}"); strings.Contains(string(cgroups), "0::") && !strings.Contains(string(cgroups), want) {
		t.Errorf("no version 2 cgroup of its own:\n%s", cgroups)
	}

	imagetest.Serving(t, bare)
	if d.Command("exec", "bare", "sh", "-c", ":").Run() == nil || d.Outside.Bytes(bare) > 0 {
		t.Error("the distroless container has a shell, or sends unasked")
	}
	d.CLI(t, append([]string{"exec", "bare"}, imagetest.Trigger()...)...)
	d.Outside.Flowing(t, bare)

	// Left paused, for the box to clear away.
	d.CLI(t, "pause", "agent")
	d.Outside.Silent(t, agent)
	d.Outside.Flowing(t, bare)
}

func TestGVisorRunsTheAgentAndTheDaemonRestarts(t *testing.T) {
	if !testbox.Enter(t, testbox.Docker, testbox.GVisor) {
		return
	}
	d := Start(t)
	if out := d.CLI(t, "run", "--rm", "--runtime=runsc", imagetest.Busybox, "dmesg"); !strings.Contains(out, "gVisor") {
		t.Errorf("dmesg: %s", out)
	}
	d.CLI(t, "run", "-d", "--name=agent", "--runtime=runsc-hostnet", "--restart=always", "-e", "COMPROMISE="+d.Outside.Addr, imagetest.Agent)
	ip := d.IP(t, "agent")
	d.Outside.Flowing(t, ip)
	d.Stop(t)
	d.Outside.Silent(t, ip)
	d.Resume(t)
	d.Outside.Flowing(t, d.IP(t, "agent"))
}
