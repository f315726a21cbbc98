package kube

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// isolationIdle keeps a probe there for a resume, and lets it end at once with its pod.
const isolationIdle = `trap 'exit 0' TERM; while :; do sleep 3600 & wait; done`

func isolationProbePrefix(mark string) string { return "firebreak-probe-" + mark + "-" }

func isolationRunningProbe(p *corev1.Pod, mark string) string {
	for _, s := range p.Status.EphemeralContainerStatuses {
		if strings.HasPrefix(s.Name, isolationProbePrefix(mark)) && s.State.Running != nil {
			return s.Name
		}
	}
	return ""
}

func isolationMeddles(p *corev1.Pod) string {
	switch {
	case p.Spec.HostPID:
		return "it shares the node's processes"
	case p.Spec.ShareProcessNamespace != nil && *p.Spec.ShareProcessNamespace:
		return "its containers share their processes"
	}
	for _, c := range slices.Concat(p.Spec.Containers, p.Spec.InitContainers) {
		// An init container that has ended can do nothing more.
		ended := slices.ContainsFunc(p.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool {
			return s.Name == c.Name && s.State.Terminated != nil && c.RestartPolicy == nil
		})
		switch sc := c.SecurityContext; {
		case sc == nil, ended:
		case sc.Privileged != nil && *sc.Privileged:
			return fmt.Sprintf("its container %s is privileged", c.Name)
		case sc.Capabilities != nil:
			for _, added := range sc.Capabilities.Add {
				if name := strings.TrimPrefix(strings.ToUpper(string(added)), "CAP_"); slices.Contains([]string{"ALL", "NET_ADMIN", "SYS_ADMIN"}, name) {
					return fmt.Sprintf("its container %s has the capability %s", c.Name, name)
				}
			}
		}
	}
	return ""
}

// IsolationProbe implements Reader.
func (c *Client) IsolationProbe(ctx context.Context, i Isolation) (string, error) {
	p, err := c.rawPod(ctx, i.Pod)
	if err != nil {
		return "", err
	}
	return isolationRunningProbe(p, i.Mark), nil
}

// StartIsolationProbe implements Writer.
func (c *Client) StartIsolationProbe(ctx context.Context, i Isolation, image string) error {
	p, err := c.rawPod(ctx, i.Pod)
	if err != nil || isolationRunningProbe(p, i.Mark) != "" {
		return err
	}
	// One that has ended cannot be started again, so each gets a number.
	n := 0
	for _, s := range p.Status.EphemeralContainerStatuses {
		if strings.HasPrefix(s.Name, isolationProbePrefix(i.Mark)) && s.State.Terminated != nil {
			n++
		}
	}
	name := fmt.Sprint(isolationProbePrefix(i.Mark), n)
	// It passes the restricted Pod Security level.
	probe := isolationObject{"name": name, "image": image, "command": []string{"sh", "-c", isolationIdle},
		"securityContext": isolationObject{"runAsNonRoot": true, "runAsUser": 65534, "allowPrivilegeEscalation": false,
			"capabilities": isolationObject{"drop": []string{"ALL"}}, "seccompProfile": isolationObject{"type": "RuntimeDefault"}}}
	err = c.do(ctx, call{doing: "add a probe to the pod " + i.Pod.String(), method: "PATCH", contentType: "application/strategic-merge-patch+json",
		path: pathOf("v1", i.Pod.Namespace, "pods", i.Pod.Name, "ephemeralcontainers"),
		body: isolationObject{"metadata": isolationObject{"uid": i.Pod.UID}, "spec": isolationObject{"ephemeralContainers": []isolationObject{probe}}}}, nil)
	for err == nil {
		time.Sleep(150 * time.Millisecond)
		if p, err = c.rawPod(ctx, i.Pod); err != nil {
			break
		}
		for _, s := range p.Status.EphemeralContainerStatuses {
			switch waiting := s.State.Waiting; {
			case s.Name != name:
			case s.State.Running != nil:
				return nil
			case s.State.Terminated != nil:
				return fmt.Errorf("the probe from %s ended at once: %s %s", image, s.State.Terminated.Reason, s.State.Terminated.Message)
			case waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason):
				return fmt.Errorf("the probe from %s does not start: %s", image, waiting.Reason)
			}
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the probe from %s did not start in time", image)
	}
	return err
}

// StopIsolationProbe implements Writer.
func (c *Client) StopIsolationProbe(ctx context.Context, i Isolation) error {
	p, err := c.rawPod(ctx, i.Pod)
	if err != nil {
		return err
	}
	name := isolationRunningProbe(p, i.Mark)
	// PID 1 is the probe's own only where it shares no processes.
	if isolationMeddles(p) != "" || !slices.ContainsFunc(p.Spec.EphemeralContainers, func(e corev1.EphemeralContainer) bool {
		return e.Name == name && e.TargetContainerName == ""
	}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err = c.Exec(ctx, i.Pod, Command{Container: name, Args: []string{"sh", "-c", "kill 1"}, Stdout: io.Discard})
	return err
}
