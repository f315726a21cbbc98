// Package catalog is the one list of the steps that a playbook can use.
package catalog

import (
	"firebreak/steps"
	"firebreak/steps/contain"
	"firebreak/steps/custom"
	"firebreak/steps/eradicate"
	"firebreak/steps/triage"
	"firebreak/steps/verify"
)

// All returns every step, in the order of the manual.
func All() []steps.Definition {
	return []steps.Definition{
		triage.Processes,
		triage.Logs,
		triage.Agents,
		triage.Container,
		triage.ContainerLogs,
		triage.Pod,
		triage.PodInspect,
		triage.PodExec,
		triage.PodLogs,
		contain.Decide,
		contain.Hold,
		contain.Freeze,
		contain.Egress,
		contain.Capture,
		contain.Sockets,
		contain.Kill,
		contain.ContainerHold,
		contain.ContainerPause,
		contain.ContainerDisconnect,
		contain.ContainerCapture,
		contain.ContainerStop,
		contain.PodIsolate,
		contain.PodBlock,
		contain.PodScale,
		contain.PodCapture,
		contain.PodDelete,
		contain.NodeCordon,
		eradicate.PodToken,
		eradicate.AWSKey,
		eradicate.AWSReplace,
		eradicate.Archive,
		eradicate.Purge,
		eradicate.Rotate,
		eradicate.CleanSource,
		verify.CrewAIVersion,
		verify.FailClosed,
		verify.Release,
		custom.Command,
		custom.Ask,
		custom.Note,
	}
}
