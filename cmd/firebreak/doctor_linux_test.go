package main

import (
	"slices"
	"strings"
	"testing"

	"firebreak/internal/testbox"
)

// lifecycleUser returns the kubeconfig of a user who has the printed Role and no more.
func lifecycleUser(l lifecycle) string {
	const name = "ann"
	l.t.Helper()
	kubeconfig := l.KubeconfigFor(l.t, name, finish(l.t, command("doctor", "--role", "--namespace", "default")).stdout)
	l.Kubectl(l.t, "create", "rolebinding", name, "--role=firebreak", "--user="+name)
	l.Kubectl(l.t, "create", "clusterrolebinding", name, "--clusterrole=firebreak", "--user="+name)
	return kubeconfig
}

func TestDoctorAsksTheCluster(t *testing.T) {
	s := helperEnter(t)
	if s == nil {
		return
	}
	l := lifecycle{s.Cluster, t}
	l.Kubectl(t, "create", "role", "viewer", "--verb=get,list,watch", "--resource=pods")
	l.Kubectl(t, "create", "rolebinding", "viewer", "--role=viewer", "--user=bob")
	r := firebreak(t, "doctor", "--kubeconfig", l.KubeconfigFor(t, "bob", "")).want(3)
	deletion := r.last("readiness", "step", "pod-delete")
	if !slices.Equal(deletion.list("lacks"), []string{"delete pods"}) || !slices.Contains(deletion.list("without"), "create serviceaccounts/token") ||
		r.last("readiness", "step", "kill") != nil || r.last("check", "id", "firewall") != nil {
		r.fail("pod-delete: %v", deletion)
	}

	ann := lifecycleUser(l)
	r = firebreak(t, "doctor", "--kubeconfig", ann, "--helper-binary", helperBinary).want(0).says("as ann", "has every permission", "would admit")
	for _, step := range r.all("readiness") {
		if len(step.list("lacks")) > 0 {
			r.fail("with the printed Role: %v", step)
		}
	}
	firebreak(t, "doctor", "--kubeconfig", ann, "--helper-binary", helperBinary, "--approve", "pod-block").want(0).says("ran the helper")
	l.WaitPods(t, "default", "", 0)
	firebreak(t, "doctor", "--kubeconfig", ann, "--namespace", "kube-public").want(3).says("may not get pods")
	if l.Command("auth", "can-i", "--kubeconfig="+ann, "get", "nodes", "--subresource=proxy").Run() == nil {
		t.Error("the Role reaches the kubelet")
	}
	firebreak(t, "doctor", "--kubeconfig", ann, "--approve", "pod-delete").want(2)

	l.StopAPIServer(t)
	r = firebreak(t, "doctor", "--kubeconfig", ann).want(3).says("does not answer")
	if !slices.Contains(r.last("readiness", "step", "pod-delete").list("lacks"), "kubernetes") {
		r.fail("pod-delete is ready with no cluster")
	}
}

func TestDoctorContactsOnlyWhatItIsToldTo(t *testing.T) {
	if !testbox.Enter(t, testbox.Root) {
		return
	}
	if r := firebreak(t, "doctor"); r.last("check", "id", "docker") != nil || r.last("check", "id", "kubernetes") != nil || strings.Contains(r.stdout, "pod-") {
		r.fail("it looked beyond this host")
	}
	t.Setenv("DOCKER_HOST", "unix:///tmp/none.sock")
	r := finish(t, as(agentUID, command("doctor", "--docker", "--output", "json"))).parse().want(3)
	if !slices.Contains(r.last("readiness", "step", "container-stop").list("lacks"), "docker") || r.last("check", "id", "firewall").text("status") != "warn" {
		r.fail("container-stop is ready with no daemon, or the host counts")
	}
}
