package contain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// PodScale stops the controllers of the confirmed pods.
var PodScale = steps.Definition{
	Name:     "pod-scale",
	Title:    "Stop the controller",
	Why:      "The controller starts a replacement with the same flaw and the same secrets, and runs its siblings too.",
	For:      steps.ForPods,
	Requires: []steps.Ability{steps.Kubernetes},
	Permissions: slices.Concat(
		podScaleMay("get", "", "pods"), podScaleMay("list", "", "pods"),
		podScaleMay("get", "apps", "deployments", "replicasets", "statefulsets", "daemonsets"), podScaleMay("list", "apps", "replicasets"),
		podScaleMay("patch", "apps", "deployments/scale", "replicasets/scale", "statefulsets/scale", "daemonsets"),
		podScaleMay("get", "batch", "jobs", "cronjobs"), podScaleMay("list", "batch", "jobs"), podScaleMay("patch", "batch", "jobs", "cronjobs"),
		podScaleMay("list", "autoscaling", "horizontalpodautoscalers")),
	New: func() any { return &podScaleStep{Wait: 30 * time.Second} },
}

// podScaleMay marks each as optional: a case needs only those of its own kind of controller.
func podScaleMay(verb, group string, resources ...string) (all []kube.Permission) {
	for _, resource := range resources {
		all = append(all, kube.Permission{Verb: verb, Group: group, Resource: resource, Optional: true})
	}
	return all
}

type podScaleStep struct {
	Wait time.Duration `yaml:"wait" help:"How long to wait for the controller to give up its pods."`
}

func (*podScaleStep) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var planned kube.Scalable
	if err := c.Into(&planned); err != nil {
		return err
	}
	// An approval can take long enough for the controller to adopt a pod again.
	_, pods, err := podScaleRead(ctx, env, planned)
	if err != nil {
		return err
	}
	if why := podScaleCost(env, planned, pods); why != "" {
		return incident.WithHint(errors.New(why), "resume, to plan again")
	}
	return w.Kube.StopScalable(ctx, planned)
}

func podScaleRead(ctx context.Context, env *steps.Env, s kube.Scalable) (now kube.Scalable, pods []kube.Pod, err error) {
	if now, err = env.Kube.Scalable(ctx, s.Kind, s.Ref); err == nil {
		pods, err = env.Kube.ScalablePods(ctx, now)
	}
	return now, pods, err
}

func (s *podScaleStep) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	var planned kube.Scalable
	if err := c.Into(&planned); err != nil {
		return incident.Unproved("%v", err)
	}
	return poll(ctx, env, s.Wait, func() incident.Proof {
		now, pods, err := podScaleRead(ctx, env, planned)
		staying := podScaleStaying(pods)
		switch {
		case err != nil:
			return incident.Unproved("%s", incident.Explain(err))
		case !now.Stopped:
			return incident.Unproved("something has started the %s again: pause what manages it, and resume", now)
		case now.Behind:
			return incident.Unproved("the controller of the %s has not seen the change", now)
		case len(staying) > 0:
			return incident.Unproved("the %s still runs %s", now, incident.Some(staying, 6))
		case len(pods) > 0:
			return incident.Proved("the %s is stopped, with %s shutting down", now, incident.Count(len(pods), "pod"))
		}
		return incident.Proved("the %s is stopped", now)
	})
}

func podScaleStaying(pods []kube.Pod) (names []string) {
	for _, p := range pods {
		if !p.Deleting {
			names = append(names, p.Name)
		}
	}
	return names
}

func (*podScaleStep) Undo(ctx context.Context, _ *steps.Env, w *steps.Writers, c incident.Change) error {
	var planned kube.Scalable
	if err := c.Into(&planned); err != nil {
		return err
	}
	return w.Kube.RestoreScalable(ctx, planned)
}

func (*podScaleStep) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	var s kube.Scalable
	err := c.Into(&s)
	if err == nil {
		s, err = env.Kube.Scalable(ctx, s.Kind, s.Ref)
	}
	switch {
	case errors.Is(err, kube.ErrNotFound):
		return incident.Stands(incident.Lapsed, "the %s is gone", s)
	case err != nil:
		return incident.Stands(incident.Unseen, "%s", incident.Explain(err))
	case s.Stopped:
		return incident.Stands(incident.InForce, "the %s is stopped", s)
	case s.Replicas > 0:
		return incident.Stands(incident.Absent, "the %s has %s", s, incident.Count(s.Replicas, "replica"))
	}
	return incident.Stands(incident.Absent, "the %s runs", s)
}

func podScaleSummary(s kube.Scalable) string {
	switch s.Kind {
	case "Job", "CronJob":
		return "suspend the " + s.String()
	case "DaemonSet":
		return fmt.Sprintf("stop the %s with the node selector %s, which no node has", s, kube.StopSelector)
	}
	return fmt.Sprintf("scale the %s from %d to 0", s, s.Replicas)
}
