package contain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/providers/kube"
	"firebreak/steps"
)

type podScalePlan struct {
	changes        []incident.Change
	reasons, waits []string
}

func (*podScaleStep) Plan(ctx context.Context, env *steps.Env) (_ steps.Plan, failures error) {
	byWorkload := map[string][]incident.Target{}
	for _, t := range env.Case.Confirmed() {
		if key := t.Pod.Namespace + "/" + t.Pod.Workload; t.Pod.Workload != "" && !strings.HasPrefix(t.Pod.Workload, "Node/") {
			byWorkload[key] = append(byWorkload[key], t)
		}
	}
	var p podScalePlan
	for _, key := range slices.Sorted(maps.Keys(byWorkload)) {
		switch err := p.addWorkload(ctx, env, byWorkload[key]); {
		case errors.Is(err, kube.ErrNotScalable):
			p.explain(env, "%s keeps replacing its pods, and %v: stop it yourself", key, err)
		case errors.Is(err, kube.ErrForbidden):
			p.explain(env, "%s keeps replacing its pods: %s", key, incident.Explain(err))
		case errors.Is(err, kube.ErrNotFound):
			p.reasons = append(p.reasons, key+" is gone")
		default:
			failures = errors.Join(failures, err)
		}
	}
	return steps.Plan{Changes: p.changes, Wait: strings.Join(p.waits, "; "),
		Nothing: cmp.Or(strings.Join(p.reasons, "; "), "no confirmed pod has a controller")}, failures
}

// explain also makes a note, since a plan with changes shows no reason for those that it lacks.
func (p *podScalePlan) explain(env *steps.Env, format string, a ...any) {
	p.reasons = append(p.reasons, fmt.Sprintf(format, a...))
	env.Report(incident.Note{Step: env.Step, Text: fmt.Sprintf(format, a...)})
}

func (p *podScalePlan) addWorkload(ctx context.Context, env *steps.Env, targets []incident.Target) error {
	kind, name, _ := strings.Cut(targets[0].Pod.Workload, "/")
	top, err := env.Kube.Scalable(ctx, kind, kube.Ref{Namespace: targets[0].Pod.Namespace, Name: name})
	var jobs []kube.Scalable
	if err == nil && kind == "CronJob" {
		// Suspending a CronJob leaves the Jobs that it has begun to replace their pods.
		jobs, err = env.Kube.ScalableJobs(ctx, top)
	}
	for _, s := range append([]kube.Scalable{top}, jobs...) {
		if err == nil {
			err = p.add(ctx, env, s, name, targets)
		}
	}
	return err
}

func (p *podScalePlan) add(ctx context.Context, env *steps.Env, s kube.Scalable, workload string, targets []incident.Target) error {
	if s.Stopped || s.Finished {
		p.reasons = append(p.reasons, fmt.Sprintf("the %s starts no pods as it is", s))
		return nil
	}
	if s.DeletesClaims {
		p.explain(env, "the %s is left running, since scaling it down would delete its volumes (whenScaled: Delete)", s)
		return nil
	}
	pods, err := env.Kube.ScalablePods(ctx, s)
	if err != nil {
		return err
	}
	if self, _ := env.Kube.Self(ctx); slices.ContainsFunc(pods, func(pod kube.Pod) bool { return slices.Contains(self.PodUIDs, pod.UID) }) {
		p.explain(env, "the %s is left running, since firebreak is using the token of one of its pods", s)
		return nil
	}
	c := incident.Change{ID: incident.Slug(fmt.Sprintf("%s-%s-%.8s", s.Kind, s.Name, s.UID), 80), Summary: podScaleSummary(s),
		Scope: incident.ScopeShared, Optional: true, Undo: incident.UndoLift, Caveats: podScaleReverters(ctx, env, s),
		Touches: slices.Compact([]string{"namespace:" + s.Namespace, "workload:" + workload, "workload:" + s.Name})}
	if why := podScaleCost(env, s, pods); why != "" && !env.Options.DryRun {
		p.waits = append(p.waits, why)
		return nil
	} else if why != "" {
		// In a dry run, no earlier step has taken the pod from its controller.
		c.Caveats = append(c.Caveats, "it waits for as long as "+why)
	}
	for _, t := range targets {
		c.Targets = append(c.Targets, t.ID)
	}
	for _, name := range podScaleStaying(pods) {
		c.Affects = append(c.Affects, "the pod "+s.Namespace+"/"+name+" is deleted")
		c.Touches = append(c.Touches, "pod:"+s.Namespace+"/"+name, "pod:"+name)
	}
	c.Affects = append(c.Affects, "all who rely on the "+s.String())
	p.changes = append(p.changes, c.With(s))
	return nil
}

// podScaleCost says which confirmed pod would be lost with these, or is "".
func podScaleCost(env *steps.Env, s kube.Scalable, pods []kube.Pod) string {
	for _, t := range env.Case.Confirmed() {
		switch {
		case !slices.ContainsFunc(pods, func(p kube.Pod) bool { return p.UID == t.Pod.UID && !p.Deleting }):
		case env.Options.Keep:
			return fmt.Sprintf("the %s still owns %s, which is to be kept", s, t.Label())
		case !podScaleCaptured(env, t):
			return fmt.Sprintf("the %s still owns %s, which has not been captured", s, t.Label())
		}
	}
	return ""
}

func podScaleCaptured(env *steps.Env, t incident.Target) bool {
	// The step may have finished before this pod was confirmed, so it must have stored something of it.
	step, _ := env.Case.Steps.Get(PodCapture.Name)
	return podhelper.Captured(env.Case, t) || (step.Status == incident.StepDone && slices.ContainsFunc(env.Case.Artifacts.All(), func(a incident.Artifact) bool {
		return a.Step == step.ID && strings.HasSuffix(a.Source, t.Label())
	}))
}

// podScaleReverters names what would start the controller again.
func podScaleReverters(ctx context.Context, env *steps.Env, s kube.Scalable) (caveats []string) {
	for _, manager := range s.Managers {
		caveats = append(caveats, manager+" manages it, and reverts this at its next sync or upgrade: pause that first")
	}
	if s.Replicas == 0 {
		return caveats
	}
	autoscalers, err := env.Kube.Autoscalers(ctx, s)
	if err != nil {
		caveats = append(caveats, "an autoscaler may revert this: "+err.Error())
	}
	for _, a := range autoscalers {
		switch {
		case a.ScaledObject != "":
			caveats = append(caveats, "the KEDA ScaledObject "+a.ScaledObject+" will scale it up again: pause that first")
		case a.FromZero:
			caveats = append(caveats, "the HorizontalPodAutoscaler "+a.Name+" will scale it up again: remove that first")
		default:
			caveats = append(caveats, "the HorizontalPodAutoscaler "+a.Name+" rests at zero, and takes over again as soon as anything raises the count")
		}
	}
	return caveats
}
