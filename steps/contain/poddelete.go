package contain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
	"firebreak/steps/internal/podtoken"
)

// PodDelete deletes each confirmed pod.
var PodDelete = steps.Definition{
	Name:     "pod-delete",
	Title:    "Delete the pod",
	Why:      "A pod's object can go while its processes live on, so the proof is the kubelet's report that each container ended.",
	For:      steps.ForPods,
	Requires: []steps.Ability{steps.Kubernetes},
	Permissions: append([]kube.Permission{
		{Verb: "get", Resource: "pods"}, {Verb: "list", Resource: "pods"}, {Verb: "watch", Resource: "pods"}, {Verb: "delete", Resource: "pods"},
		{Verb: "get", Resource: "nodes/proxy", Cluster: true, Optional: true},
	}, podtoken.Permissions...),
	New: func() any { return &podDeleteStep{Wait: time.Minute} },
}

type podDeleteStep struct {
	Wait time.Duration `yaml:"wait" help:"How long to wait for the kubelet to report that the containers have ended."`
}

func (*podDeleteStep) Plan(ctx context.Context, env *steps.Env) (plan steps.Plan, failures error) {
	var waits []string
	plan.Nothing = "no confirmed pod is left"
	for _, t := range env.Case.Confirmed() {
		if t.Pod.UID == "" || (t.Gone && t.Pod.Node == "") {
			continue
		}
		switch pod, err := env.Kube.Pod(ctx, kube.RefOf(t)); {
		case kube.Gone(err):
			wait, tasks := podDeleteVanished(ctx, env, t)
			waits, plan.Tasks = append(waits, wait), append(plan.Tasks, tasks...)
		case err != nil:
			failures = errors.Join(failures, err)
		case env.Options.Keep:
			plan.Nothing = "--keep leaves the pod for forensics"
		case pod.Annotations["kubernetes.io/config.mirror"] != "":
			waits = append(waits, fmt.Sprintf("%s is static, and the API cannot end it: remove its manifest on the node %s, and resume", t.Label(), pod.Node))
		case podDeleteIsSelf(ctx, env, t):
			waits = append(waits, "firebreak is using the token of "+t.Label()+": resume with other credentials")
		default:
			plan.Changes = append(plan.Changes, podDeleteChange(t, pod))
		}
	}
	plan.Wait = strings.Join(slices.DeleteFunc(waits, func(s string) bool { return s == "" }), "; ")
	return plan, failures
}

func podDeleteIsSelf(ctx context.Context, env *steps.Env, t incident.Target) bool {
	self, _ := env.Kube.Self(ctx)
	return slices.Contains(self.PodUIDs, t.Pod.UID)
}

func podDeleteChange(t incident.Target, pod kube.Pod) incident.Change {
	c := incident.Change{ID: t.ID, Summary: fmt.Sprintf("delete %s (UID %s)", t.Label(), pod.UID), Targets: []string{t.ID},
		Scope: incident.ScopeTarget, Undo: incident.UndoNever, Effect: incident.Ends,
		Touches: t.Pod.Names(),
		Caveats: []string{"its memory, its own files and its logs are lost", "its processes get SIGTERM, and about two seconds before they are killed"}}
	if pod.Controller.Kind != "" {
		c.Caveats = append(c.Caveats, fmt.Sprintf("the %s %s may start a replacement with the same flaw and secrets", pod.Controller.Kind, pod.Controller.Name))
	}
	return c
}

func podDeleteTarget(env *steps.Env, c incident.Change) (incident.Target, error) {
	t, ok := env.Case.Targets.Get(c.Targets[0])
	if !ok {
		return t, fmt.Errorf("the case has no target %s", c.Targets[0])
	}
	return t, nil
}

func (*podDeleteStep) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	t, err := podDeleteTarget(env, c)
	if err != nil {
		return err
	}
	// This is the last moment to get a token whose refusal can be seen. Containment does not depend on it.
	if err := podtoken.Mint(ctx, env, w, t); err != nil {
		env.Report(incident.Note{Step: env.Step, Text: fmt.Sprintf("the end of the token of %s may not be provable: %v", t.Label(), err)})
	}
	// The proof replays the pod's history from here, so it finds the last status even after a crash.
	revision, err := env.Kube.PodRevision(ctx, kube.RefOf(t))
	if err == nil {
		_, err = env.Artifact(t.ID+"-revision.txt", podDeleteSource(t), func(w io.Writer) error {
			_, err := io.WriteString(w, revision)
			return err
		})
	}
	if err != nil {
		env.Report(incident.Note{Step: env.Step, Text: fmt.Sprintf("the end of %s may not be provable: %v", t.Label(), err)})
	}
	return w.Kube.DeletePod(ctx, kube.RefOf(t))
}

func podDeleteSource(t incident.Target) string {
	return "the cluster's revision before the deletion of " + t.ID
}

// podDeleteRevision is "" if none can be read.
func podDeleteRevision(env *steps.Env, t incident.Target) string {
	stored := env.Case.Artifacts.Where(func(a incident.Artifact) bool { return a.Source == podDeleteSource(t) })
	if len(stored) == 0 {
		return ""
	}
	file, err := env.Open(stored[len(stored)-1].Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	revision, _ := io.ReadAll(file)
	return string(revision)
}

func (s *podDeleteStep) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	t, err := podDeleteTarget(env, c)
	if err != nil {
		return incident.Unproved("%v", err)
	}
	// The wait runs from the deletion, so several pods share one.
	record, _ := env.Case.Changes.Get(c.ID)
	left := func() time.Duration { return max(record.IntendedAt.Add(s.Wait).Sub(env.Clock.Now()), podDeleteGlance) }
	end, err := env.Kube.PodEnding(ctx, kube.RefOf(t), podDeleteRevision(env, t), left())
	switch {
	case end.Ended:
		return incident.Proved("%s", podDeleteEnded(t, end))
	case err != nil && !end.Gone:
		return incident.Unproved("%s", incident.Explain(err))
	case !end.Gone:
		return incident.Unproved("the kubelet of %s has not reported that the containers of %s ended: look at that node, and resume", t.Pod.Node, t.Label())
	}
	switch runs, err := podDeleteStillRuns(ctx, env, t, left()); {
	case err != nil:
		return incident.Unproved("the object of %s is gone with no word that its containers ended, and firebreak %s", t.Label(), incident.Explain(err))
	case runs:
		return incident.Unproved("the object of %s is gone, but the node %s still runs its container", t.Label(), t.Pod.Node)
	}
	return incident.Proved("the object of %s is gone, and the kubelet of %s runs no container of it", t.Label(), t.Pod.Node)
}

func podDeleteEnded(t incident.Target, end kube.Ending) string {
	text := fmt.Sprintf("the kubelet reports that every container of %s ended: %s", t.Label(), cmp.Or(strings.Join(end.Exits, ", "), "none had started"))
	if t.Pod.Node == "" && len(end.Exits) == 0 {
		text = t.Label() + " is deleted, and never reached a node"
	}
	if !end.Gone && len(end.Finalizers) > 0 {
		text += "; its object stays until its finalizers are done: " + strings.Join(end.Finalizers, ", ")
	}
	return text
}
