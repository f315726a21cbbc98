package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// PodInspect runs our own binary beside each container of a pod.
var PodInspect = steps.Definition{
	Name:  "pod-inspect",
	Title: "Look inside the pod with our own binary",
	Why: "A pod's own programs may lie, or be missing. " +
		"From an ephemeral container, its processes, sockets and secrets are judged by the same rules as on a host.",
	For:      steps.ForPods,
	Requires: []steps.Ability{steps.Kubernetes},
	Permissions: []kube.Permission{{Verb: "get", Resource: "pods"}, {Verb: "patch", Resource: "pods/ephemeralcontainers"},
		{Verb: "create", Resource: "pods/exec"}},
	New: func() any { return &helperInspect{} },
}

type helperInspect struct{}

func (*helperInspect) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	plan := steps.Plan{Nothing: "no running pod is left to look at"}
	for _, t := range env.Case.Targets.All() {
		ref, isPod := podhelper.PodOf(t)
		if !isPod || podhelper.Inspected(env.Case, t) {
			continue
		}
		pod, err := env.Kube.Pod(ctx, ref)
		if err != nil && !kube.Gone(err) {
			env.Gap(t.Label(), err) // A look that nobody has asked for yet fails no run.
		}
		running := podhelper.Running(pod)
		if len(running) == 0 {
			continue
		}
		c := incident.Change{ID: t.ID, Targets: []string{t.ID}, Scope: incident.ScopeShared, Undo: incident.UndoNever, Optional: true,
			Summary: fmt.Sprintf("add %s from %s to %s, to look at its processes", incident.Count(len(running), "ephemeral container"), env.Options.Kube.Image, t.Label()),
			Affects: []string{t.Label() + ", which may be healthy: the look runs as root, and can read its processes and files"},
			Touches: []string{"pod:" + pod.String(), "pod:" + pod.Name, "namespace:" + pod.Namespace},
			Caveats: []string{"an ephemeral container ends, but stays in the pod's spec", "an intruder in the pod can see it run"}}
		if err := podhelper.Usable(env.Options.Kube); err != nil {
			c.Caveats = append(c.Caveats, "it will fail: "+incident.Explain(err))
		}
		plan.Changes = append(plan.Changes, c.With(podhelper.Job{Kind: podhelper.Inspects, Pod: ref}))
	}
	return plan, nil
}

// Apply fails unless every container was seen, so that a resume looks again.
func (*helperInspect) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) (failures error) {
	var job podhelper.Job
	if err := c.Into(&job); err != nil {
		return err
	}
	pod, err := env.Kube.Pod(ctx, job.Pod)
	if err != nil {
		return err
	}
	running := podhelper.Running(pod)
	if len(running) == 0 {
		return fmt.Errorf("no container of the pod %s is running any more", job.Pod)
	}
	look := helperLook{env: env, cluster: podhelper.For(env, w), pod: job.Pod, target: c.Targets[0], captured: true}
	for _, container := range running {
		if err := look.at(ctx, container); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot look at the container %s of %s: %w", container.Name, job.Pod, err))
		}
	}
	if failures != nil {
		return failures
	}
	return podhelper.Sighting{Proved: true, Captured: look.captured,
		Detail: fmt.Sprintf("our own binary saw all of %s: %s", job.Pod, strings.Join(look.details, "; "))}.Record(env, c)
}

// helperLook is what has been seen of one pod so far.
type helperLook struct {
	env     *steps.Env
	cluster podhelper.Cluster
	pod     kube.Ref
	target  string

	details  []string
	captured bool
}

func (l *helperLook) at(ctx context.Context, container kube.Container) (err error) {
	h, err := l.cluster.Beside(ctx, l.pod, container.Name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close(ctx)) }()
	suspect := l.env.Options.AssumeCompromised || l.env.Case.Level(l.target).Rank() >= incident.Suspicious.Rank()
	report, err := h.Do(ctx, podhelper.Inspect(l.env, container.ID, suspect))
	if err != nil {
		return err
	}
	defer report.Close()
	where := fmt.Sprintf("in the container %s of %s", container.Name, l.pod)
	if err := report.Adopt(l.env, l.target, l.pod.Name+"-"+container.Name, where, suspect || report.Suspect()); err != nil {
		return err
	}
	step, _ := report.State.Steps.Get("processes")
	// A file of secrets that cannot be read hides no process.
	if i := slices.IndexFunc(report.State.Gaps, func(g incident.Gap) bool {
		return g.Step == step.ID && !strings.HasPrefix(g.Source, "the secrets in ")
	}); i >= 0 {
		return fmt.Errorf("%s: %s", report.State.Gaps[i].Source, report.State.Gaps[i].Cause)
	}
	if step.Status != incident.StepDone {
		return fmt.Errorf("the look did not finish: %s", step.Detail)
	}
	l.details, l.captured = append(l.details, container.Name+" has "+step.Detail), l.captured && report.Captured()
	return nil
}

func (*helperInspect) Prove(_ context.Context, env *steps.Env, c incident.Change) incident.Proof {
	return podhelper.Prove(env, c)
}
