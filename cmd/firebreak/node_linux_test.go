package main

import (
	"os/exec"
	"strings"
	"testing"

	"firebreak/internal/dockertest"
	"firebreak/internal/imagetest"
	"firebreak/internal/kubetest"
	"firebreak/internal/testbox"
)

func rulesIn(t *testing.T, pid string) string {
	out, err := exec.Command("nsenter", "--target", pid, "--net", "nft", "list", "tables").Output()
	must(t, err)
	return string(out)
}

func TestOnTheNodeAContainerIsBlockedWhereItCannotLiftTheBlock(t *testing.T) {
	if !testbox.Enter(t, testbox.Docker, testbox.Nft) {
		return
	}
	d := dockertest.Start(t)
	d.CLI(t, "run", "-d", "--name=neighbour", imagetest.Agent)
	book := playbookOf(t, "processes", "logs", "egress")
	block := func(name string, options ...string) (r *result, pid, ip string) {
		id := d.CLI(t, append(append([]string{"run", "-d", "--name=" + name, "-e", "COMPROMISE=" + d.Outside.Addr}, options...), imagetest.Agent)...)
		if ip = d.IP(t, name); ip == "" {
			ip = imagetest.BoxIP
		}
		d.Outside.Flowing(t, ip)
		r = respond(t, book)
		d.Outside.Silent(t, ip)
		imagetest.Serving(t, d.IP(t, "neighbour"))
		if f := r.last("finding", "rule", "crewai-fallback"); !strings.Contains(f.text("file"), id) || !strings.Contains(r.stdout, "in the container "+id[:12]) {
			r.fail("%s: its log or its container was not found", name)
		}
		return r, d.Inspect(t, name, "{{.State.Pid}}"), ip
	}
	lift := func(r *result, name, ip string) {
		firebreak(t, "undo", r.dir()).want(0)
		d.Outside.Flowing(t, ip)
		if d.CLI(t, "rm", "-f", name); strings.Contains(rulesIn(t, "1"), "firebreak") {
			t.Errorf("%s: a table is left on the host", name)
		}
	}

	r, pid, ip := block("plain")
	if r.want(0, "egress", "proved"); !strings.Contains(rulesIn(t, pid), "firebreak") || strings.Contains(rulesIn(t, "1"), "firebreak") {
		t.Error("the block is not in the container's namespace alone")
	}
	firebreak(t, "undo", r.dir()).want(0)
	respond(t, "--container", "plain", "--set", "protect=container:plain", "--set", "docker.host=unix://"+dockertest.Socket, "--phase", "contain").
		want(3, "changed", "false")
	lift(r, "plain", ip)

	r, pid, ip = block("admin", "--cap-add=NET_ADMIN")
	r.want(0, "egress", "proved").says("a packet socket")
	must(t, exec.Command("nsenter", "--target", pid, "--net", "nft", "flush", "ruleset").Run())
	d.Outside.Silent(t, ip)
	lift(r, "admin", ip)

	r, _, ip = block("hostnet", "--network=host")
	r.want(0, "egress", "proved").says("by its cgroup")
	must(t, command("dial", d.Outside.Addr, "30s").Run())
	lift(r, "hostnet", ip)

	r, _, ip = block("hostadmin", "--network=host", "--cap-add=NET_ADMIN")
	r.want(1, "egress", "unproved", "contained", "unproved").says("so it can lift the block")
	lift(r, "hostadmin", ip)

	r, _, _ = block("privileged", "--cap-add=SYS_ADMIN", "--cap-add=NET_ADMIN")
	r.want(1, "egress", "unproved").says("the container is privileged")
}

func TestASandboxThatCannotBeSeenIsNeverClean(t *testing.T) {
	if !testbox.Enter(t, testbox.Docker, testbox.GVisor) {
		return
	}
	d := dockertest.Start(t)
	id := d.CLI(t, "run", "-d", "--runtime=runsc", imagetest.Busybox, "sleep", "600")
	firebreak(t, "triage").want(5, "verdict", "inconclusive").says("gVisor sandbox")
	respond(t, "--container-id", id, "--assume-compromised", "--phase", "contain").want(3, "contained", "no", "changed", "false")
}

const nodeDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: agent}
spec:
  replicas: 2
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers:
        - {name: agent, image: "agent:test"}
        - {name: sidecar, image: "busybox:1.37", command: [sleep, "600"]}
`

func TestOnTheNodeAPodIsFoundAndBlockedInItsOwnNamespace(t *testing.T) {
	if !testbox.Enter(t, testbox.Kubernetes, testbox.Nft) {
		return
	}
	c := kubetest.Start(t, kubetest.Options{})
	c.Apply(t, nodeDeployment)
	pods := c.WaitPods(t, "default", "app=agent", 2)
	c.Compromise(t, pods[0])
	r := respond(t, "--phase", "contain", "--reversible-only").want(0, "freeze", "proved", "egress", "proved").says("by its network namespace")
	c.Outside.Silent(t, pods[0].IP)
	imagetest.Serving(t, pods[1].IP)
	target := r.last("target", "id", r.last("finding", "level", "confirmed").text("target"))
	pod, _ := target["pod"].(map[string]any)
	if log := r.last("finding", "rule", "crewai-fallback").text("file"); pod["name"] != pods[0].Name || !strings.Contains(log, pods[0].UID+"/agent/") {
		r.fail("the pod is %v, and its log %q", pod, log)
	}
	firebreak(t, "undo", r.dir()).want(0)
	c.Outside.Flowing(t, pods[0].IP)

	whole := respond(t, "--phase", "contain", "--reversible-only", "--container-id", pods[1].ContainerID, "--assume-compromised").want(0, "egress", "proved")
	if c.Outside.Flowing(t, pods[0].IP); imagetest.Answers(pods[1].IP) || len(whole.summary.list("in_force")) != 2 {
		whole.fail("the named container still answers")
	}
}
