// Package podhelper runs firebreak's own binary in a cluster: in an ephemeral
// container of a pod, or in a privileged pod on its node. That firebreak makes a
// whole case of its own, which is brought back, verified and taken into this one.
package podhelper

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"firebreak/internal/config"
	"firebreak/internal/farside"
	"firebreak/internal/incident"
	"firebreak/providers/kube"
)

// A Kind is what a helper is for.
type Kind string

// The kinds.
const (
	Inspects Kind = "inspect"
	Blocks   Kind = "block"
)

// A Job is the Data of a change that a helper makes.
type Job struct {
	// Kind finds the change again, whatever id a playbook gave its step.
	Kind Kind     `json:"helper"`
	Pod  kube.Ref `json:"pod"`
	// The rest is for a helper on the node. Namespace is the one that it runs in.
	Node        string `json:"node,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	HostNetwork bool   `json:"host_network,omitempty"`
}

func proved(s *incident.State, t incident.Target, kind Kind) []incident.Record {
	return s.Changes.Where(func(r incident.Record) bool {
		var job Job
		return r.Made() && r.Proof.Proved && slices.Contains(r.Targets, t.ID) && r.Into(&job) == nil && job.Kind == kind
	})
}

// Inspected reports whether our own binary has seen every process of a target's pod.
func Inspected(s *incident.State, t incident.Target) bool { return len(proved(s, t, Inspects)) > 0 }

// Captured reports whether a helper has brought a target's executables and agent state into the case.
func Captured(s *incident.State, t incident.Target) bool {
	return slices.ContainsFunc(s.Artifacts.All(), func(a incident.Artifact) bool {
		return strings.HasPrefix(a.Source, sightingOf(t.ID)) && strings.HasSuffix(a.Source, withCapture)
	})
}

// Blocked reports whether a helper's block on the node is proved and in force for a target.
func Blocked(s *incident.State, t incident.Target) bool {
	return slices.ContainsFunc(proved(s, t, Blocks), incident.Record.Holding)
}

// Try says why the node helper could not run in a namespace, or is nil. With no
// writer it only asks the API server, in a dry run; with one it really runs it.
func Try(ctx context.Context, r kube.Reader, w kube.Writer, settings config.Kube, namespace string) (err error) {
	c := Cluster{Reader: r, Writer: w, Settings: settings, Case: "doctor-" + strings.ToLower(rand.Text())}
	if w == nil {
		if err := r.AdmitHelper(ctx, c.pod(namespace, "")); err != nil {
			return refused(err, nodeAdvice)
		}
		return Usable(settings)
	}
	h, err := c.OnNode(ctx, namespace, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close(ctx)) }()
	_, err = h.Do(ctx, farside.Request{Action: farside.Probe})
	return err
}
