package kubetest

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"firebreak/internal/imagetest"
	"firebreak/internal/testbox"
)

// Env returns what to add to a client's environment to make it the administrator.
func (c *Cluster) Env() []string { return []string{"KUBECONFIG=" + c.Kubeconfig} }

// Command returns a kubectl command, for a test that expects it to fail or
// feeds it input. A --kubeconfig in args replaces the administrator's.
func (c *Cluster) Command(args ...string) *exec.Cmd {
	return exec.Command(testbox.Kubernetes.Path(), append([]string{"--kubeconfig=" + c.Kubeconfig, "--cache-dir=" + home + "/cache"}, args...)...)
}

// Kubectl runs kubectl, which must succeed, and returns its trimmed standard output.
func (c *Cluster) Kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return testbox.MustOutput(t, c.Command(args...))
}

// Apply creates or updates the objects in yaml.
func (c *Cluster) Apply(t *testing.T, yaml string) {
	t.Helper()
	// A new namespace refuses pods until a controller has made its service account.
	c.Eventually(t, "the default service account exists", func() bool {
		t.Helper()
		cmd := c.Command("apply", "--filename=-")
		cmd.Stdin = strings.NewReader(yaml)
		_, err := testbox.Output(cmd)
		if err != nil && !strings.Contains(err.Error(), `serviceaccount "default" not found`) {
			t.Fatal(err)
		}
		return err == nil
	})
}

// Eventually waits until ok holds, and fails the test if it never does.
func (c *Cluster) Eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	testbox.Eventually(t, what, ok)
}

// A Pod is one as it was when WaitPods saw it.
type Pod struct {
	Namespace, Name, UID, IP string
	// ContainerID is containerd's name for its first container.
	ContainerID string
}

// WaitPods waits until the selector has exactly n pods that are not being
// deleted, all of them ready if there is a node. It returns them by name.
func (c *Cluster) WaitPods(t *testing.T, namespace, selector string, n int) (pods []Pod) {
	t.Helper()
	done := false
	defer func() {
		if !done {
			out, _ := c.Command("get", "pods,events", "--namespace", namespace).CombinedOutput()
			t.Logf("%s", out)
		}
	}()
	c.Eventually(t, fmt.Sprintf("%d pods with %q are ready", n, selector), func() bool {
		var ready int
		pods, ready = c.pods(t, namespace, selector)
		done = len(pods) == n && (ready == n || c.Node == "")
		return done
	})
	return pods
}

func (c *Cluster) pods(t *testing.T, namespace, selector string) (pods []Pod, ready int) {
	t.Helper()
	var list struct {
		Items []struct {
			Metadata struct{ Name, UID, DeletionTimestamp string }
			Status   struct {
				PodIP             string
				Conditions        []struct{ Type, Status string }
				ContainerStatuses []struct{ ContainerID string }
			}
		}
	}
	out := c.Kubectl(t, "get", "pods", "--namespace", namespace, "--selector", selector, "--output=json")
	testbox.Must(t, json.Unmarshal([]byte(out), &list))
	for _, item := range list.Items {
		if item.Metadata.DeletionTimestamp != "" {
			continue
		}
		pod := Pod{Namespace: namespace, Name: item.Metadata.Name, UID: item.Metadata.UID, IP: item.Status.PodIP}
		if all := item.Status.ContainerStatuses; len(all) > 0 {
			pod.ContainerID = strings.TrimPrefix(all[0].ContainerID, "containerd://")
		}
		for _, condition := range item.Status.Conditions {
			if condition.Type == "Ready" && condition.Status == "True" && pod.IP != "" {
				ready++
			}
		}
		pods = append(pods, pod)
	}
	return pods, ready
}

// Compromise sets off the stand-in intruder in one pod, and waits for its bytes.
func (c *Cluster) Compromise(t *testing.T, pod Pod) {
	t.Helper()
	c.Kubectl(t, append([]string{"exec", "--namespace", pod.Namespace, pod.Name, "--"}, imagetest.Trigger()...)...)
	c.Outside.Flowing(t, pod.IP)
}
