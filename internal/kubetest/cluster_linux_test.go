package kubetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"firebreak/internal/imagetest"
	"firebreak/internal/testbox"
)

const workloads = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent}
spec:
  replicas: 3
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: "agent:test"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: helper, labels: {app: helper}}
spec:
  hostPID: true
  hostNetwork: true
  containers: [{name: helper, image: "busybox:1.37", command: [sleep, "600"], securityContext: {privileged: true}}]
`

func TestACompromisedPodSendsToTheOutside(t *testing.T) {
	if !testbox.Enter(t, testbox.Kubernetes) {
		return
	}
	began := time.Now()
	c := Start(t, Options{})
	t.Log("started in", time.Since(began))
	c.Apply(t, workloads)
	pods := c.WaitPods(t, "default", "app=agent", 3)
	t.Log("pods ready after", time.Since(began))
	bad, neighbour := pods[0], pods[1]
	c.Compromise(t, bad)
	imagetest.Serving(t, neighbour.IP)
	if n := c.Outside.Bytes(neighbour.IP); n > 0 {
		t.Errorf("the neighbour sent %d bytes", n)
	}
	if logs := c.Kubectl(t, "logs", bad.Name); !strings.Contains(logs, imagetest.FallbackLine) {
		t.Errorf("logs: %q", logs)
	}
	_, err := os.Stat(filepath.Join("/var/log/pods", "default_"+bad.Name+"_"+bad.UID, "agent/0.log"))
	testbox.Must(t, err)
	c.Kubectl(t, "exec", bad.Name, "--", "test", "-s", "/var/run/secrets/kubernetes.io/serviceaccount/token")
	c.Kubectl(t, "exec", bad.Name, "--", "sh", "-c", "nc $KUBERNETES_SERVICE_HOST $KUBERNETES_SERVICE_PORT </dev/null")

	c.WaitPods(t, "default", "app=helper", 1)
	cgroups := c.Kubectl(t, "exec", "helper", "--", "cat", "/proc/"+c.PID(t, bad.ContainerID)+"/cgroup")
	t.Log(cgroups, "\n", c.Kubectl(t, "exec", "helper", "--", "grep", "cgroup", "/proc/mounts"))
	if !strings.Contains(cgroups, "/kubepods/besteffort/pod"+bad.UID+"/"+bad.ContainerID) {
		t.Errorf("the helper does not see the pod's cgroup:\n%s", cgroups)
	}

	c.Kubectl(t, "delete", "pod", bad.Name, "--wait=false")
	c.Eventually(t, "the container ends", func() bool { return !c.Running(t, bad.ContainerID) })
	c.Outside.Silent(t, bad.IP)
	c.StopAPIServer(t)
	if c.Command("get", "--raw=/readyz").Run() == nil || !c.Running(t, neighbour.ContainerID) {
		t.Error("the API server outlived its stop, or the neighbour did not")
	}
}

const reader = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: User, name: ann}]
`

func TestTheAPIAloneHoldsAUserToTheirRole(t *testing.T) {
	if !testbox.Enter(t, testbox.Kubernetes) {
		return
	}
	began := time.Now()
	c := Start(t, Options{APIOnly: true})
	t.Log("started in", time.Since(began))
	ann := "--kubeconfig=" + c.KubeconfigFor(t, "ann", reader)
	c.Apply(t, workloads)
	c.WaitPods(t, "default", "app=agent", 3)
	c.Kubectl(t, ann, "get", "pods")
	if _, err := testbox.Output(c.Command(ann, "get", "secrets")); err == nil || !strings.Contains(err.Error(), `User "ann" cannot list`) {
		t.Errorf("listing secrets: %v", err)
	}
	c.Kubectl(t, "create", "token", "default")
}
