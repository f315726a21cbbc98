package contain

import (
	"context"
	"errors"
	"slices"
	"time"

	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/providers/kube"
	"firebreak/steps"
)

func (*helperBlock) Undo(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var job podhelper.Job
	seen, err := podhelper.LastSeen(env, c)
	if err = errors.Join(err, c.Into(&job)); err != nil {
		return err
	}
	_, err = env.Kube.Pod(ctx, job.Pod)
	// The block goes with the pod's network namespace, unless that is the node's.
	if seen == nil || seen.Lifted || (kube.Gone(err) && !job.HostNetwork) {
		return nil
	}
	return helperOnNode(ctx, env, w, job, func(h *podhelper.Helper) error {
		report, err := h.Do(ctx, podhelper.Lift(env, job.Pod))
		if err != nil {
			return err
		}
		defer report.Close()
		lifted := podhelper.Sighting{Lifted: true, Detail: "the block and the freeze were lifted"}
		return errors.Join(lifted.Record(env, c), report.Store(env, job.Pod.Name+"-undone"))
	})
}

// Standing starts no privileged pod, so it never says that the block is in force now.
func (*helperBlock) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	var job podhelper.Job
	seen, err := podhelper.LastSeen(env, c)
	if err = errors.Join(err, c.Into(&job)); err != nil {
		return incident.Stands(incident.Unseen, "%v", err)
	}
	pod, err := env.Kube.Pod(ctx, job.Pod)
	switch {
	case kube.Gone(err):
		return incident.Stands(incident.Lapsed, "the pod %s is gone", job.Pod)
	case seen == nil:
		return incident.Stands(incident.Absent, "no helper has run on the node %s", job.Node)
	case seen.Lifted:
		return incident.Stands(incident.Absent, "a helper lifted it at %s", seen.At.Format(time.RFC3339))
	case err != nil:
		return incident.Stands(incident.Unseen, "%v", err)
	case len(pod.IPs) > 0 && len(seen.IPs) > 0 && !slices.Equal(pod.IPs, seen.IPs):
		return incident.Stands(incident.Absent, "the pod %s has a new address, and so a new sandbox that is not blocked", job.Pod)
	}
	since := ""
	if slices.ContainsFunc(helperContainers(pod), func(id string) bool { return !slices.Contains(seen.Containers, id) }) {
		if job.HostNetwork {
			return incident.Stands(incident.Absent, "a container of %s has been restarted on the node's network, outside the block", job.Pod)
		}
		since = "; a container has been restarted since, at the same address, and is not frozen"
	}
	return incident.Stands(incident.Unseen, "only a helper can see it; at %s: %s%s", seen.At.Format(time.RFC3339), seen.Detail, since)
}
