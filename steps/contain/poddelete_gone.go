package contain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// podDeleteGlance is enough to replay a pod's history, and to outlast a forced delete.
const podDeleteGlance = 5 * time.Second

// podDeleteStillRuns gives the node until limit to end a pod whose object is gone.
func podDeleteStillRuns(ctx context.Context, env *steps.Env, t incident.Target, limit time.Duration) (runs bool, err error) {
	poll(ctx, env, limit, func() incident.Proof {
		runs, err = env.Kube.NodeRuns(ctx, t.Pod.Node, kube.RefOf(t))
		return incident.Proof{Proved: err != nil || !runs}
	})
	return runs, err
}

// podDeleteVanished deals with a pod whose object went by no act of ours. That may
// have been a forced delete, so only its node or a person can say that it has ended.
func podDeleteVanished(ctx context.Context, env *steps.Env, t incident.Target) (wait string, tasks []incident.Task) {
	if slices.ContainsFunc(env.Case.Changes.All(), func(r incident.Record) bool {
		return r.Made() && r.Error == "" && r.Effect == incident.Ends && slices.Contains(r.Targets, t.ID)
	}) {
		return "", nil
	}
	ended, task := t.Label()+" has ended, and not by firebreak's hand: ", "ended-"+t.ID
	if t.Gone && slices.ContainsFunc(env.Case.Notes, func(n incident.Note) bool { return n.Step == env.Step && strings.HasPrefix(n.Text, ended) }) {
		return "", nil
	}
	word := "it had not reached a node"
	if answer, ok := env.Case.Answers.Get(task); ok {
		word = answer.By + " says so"
	} else if t.Pod.Node != "" {
		switch runs, err := podDeleteStillRuns(ctx, env, t, podDeleteGlance); {
		case err != nil:
			tasks = []incident.Task{{ID: task, Title: "See that " + incident.Visible(t.Label()) + " has ended", Choices: []string{"ended"},
				Instructions: incident.Visible(fmt.Sprintf("Its object is gone, but a container can outlive that, and firebreak %v. On the node %s, this must list nothing:", err, t.Pod.Node)) +
					"\n  crictl ps --label io.kubernetes.pod.uid=" + incident.Slug(t.Pod.UID, 36)}}
		case runs:
			wait = fmt.Sprintf("the object of %s is gone, but the node %s still runs its container: end it there, and resume", t.Label(), t.Pod.Node)
		}
		word = "its kubelet runs no container of it"
	}
	// This also overrules a triage that went by the object alone.
	if gone := wait == "" && tasks == nil; gone != t.Gone || t.Unwitnessed {
		t.Gone, t.Unwitnessed = gone, false
		env.Report(t)
	}
	if t.Gone {
		env.Report(incident.Note{Step: env.Step, Text: ended + word})
	}
	return wait, tasks
}
