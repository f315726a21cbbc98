// Package podhelper runs firebreak's own binary in a cluster: in an ephemeral
// container of a pod, or in a privileged pod on its node. TODO
package podhelper

import (
	"context"

	"firebreak/internal/config"
	"firebreak/internal/incident"
	"firebreak/providers/kube"
)

// Inspected reports whether our own binary has seen every process of a target's pod.
func Inspected(*incident.State, incident.Target) bool { return false }

// Captured reports whether a helper has brought a target's executables and agent state into the case.
func Captured(*incident.State, incident.Target) bool { return false }

// Blocked reports whether a helper's block on the node is proved and in force for a target.
func Blocked(*incident.State, incident.Target) bool { return false }

// Try says why the node helper could not run in a namespace, or is nil. With no
// writer it only asks the API server, in a dry run; with one it really runs it.
func Try(context.Context, kube.Reader, kube.Writer, config.Kube, string) error { return nil }
