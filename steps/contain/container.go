package contain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
	"firebreak/steps/internal/look"
)

// containerHearsay ends a proof that the kernel could not second.
const containerHearsay = "; that is the daemon's word, as this host does not show its processes"

// A containerNow is a confirmed target, and its container as it is now.
type containerNow struct {
	docker.Container
	target incident.Target
	// touches is filled in only for a plan.
	touches []string
}

// containerPlan has one plan for each confirmed container that still exists.
func containerPlan(ctx context.Context, env *steps.Env, one func(containerNow) (steps.Plan, error)) (all steps.Plan, failures error) {
	var nothing, waits []string
	// There is no judge where the daemon is asked from a laptop.
	j, _ := look.Now(ctx, env)
	for _, t := range slices.DeleteFunc(env.Case.Confirmed(), func(t incident.Target) bool { return !dockerlook.Named(t) }) {
		var plan steps.Plan
		found, err := dockerlook.Find(ctx, env, t)
		switch {
		case errors.Is(err, dockerlook.ErrRemoved):
			plan.Nothing, err = t.Label()+" has been removed", nil
		case err != nil:
		case containerHoldsUs(env, j, found.ID):
			plan.Wait = "firebreak itself runs in " + t.Label() + ", and would stop with it: run it from outside"
		default:
			plan, err = one(containerNow{found, t, containerNames(env, j, t, found)})
		}
		all.Changes, failures = append(all.Changes, plan.Changes...), errors.Join(failures, err)
		nothing, waits = append(nothing, plan.Nothing), append(waits, plan.Wait)
	}
	join := func(parts []string) string {
		return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "; ")
	}
	if all.Nothing, all.Wait = join(nothing), join(waits); all.Nothing == "" {
		all.Nothing = "no container is confirmed"
	}
	return all, failures
}

// containerHoldsUs also goes by the host name, since a cgroup namespace hides the id.
func containerHoldsUs(env *steps.Env, j *detect.Judge, id string) bool {
	if env.Host.Identity().Name == id[:12] {
		return true
	}
	if j == nil {
		return false
	}
	self := j.Process(j.Self)
	return self != nil && strings.Contains(self.Cgroup+self.Freezer+self.Slice, id)
}

// containerNames is what the protect list may call it. A change to a container
// reaches every process in it, so a protected one counts too.
func containerNames(env *steps.Env, j *detect.Judge, t incident.Target, c docker.Container) []string {
	names := []string{"container:" + t.Name, "container:" + c.Name, "container:" + c.ID, "container:" + c.ID[:12]}
	if j != nil {
		for _, p := range j.InContainer(c.ID) {
			if _, protected := env.Options.Protect.Match(j.Names(p)...); protected {
				return slices.Compact(append(names, j.Names(p)...))
			}
		}
	}
	return slices.Compact(names)
}

// change starts a change to this container alone.
func (n containerNow) change(key, format string, a ...any) incident.Change {
	return incident.Change{ID: key, Summary: fmt.Sprintf(format, a...), Targets: []string{n.target.ID}, Scope: incident.ScopeTarget, Touches: n.touches}
}

// runKey makes a change to a container that was started again a new change.
func (n containerNow) runKey() string {
	return fmt.Sprintf("%s-%d", n.target.ID, n.Started.UnixMilli())
}

// containerEarlier returns the step's change under this key, if it was made and not undone.
// Planning it again has the runner look at it afresh.
func containerEarlier(env *steps.Env, key string) (incident.Change, bool) {
	r, _ := env.Case.Changes.Get(env.Step + "/" + key)
	r.ID = key
	return r.Change, r.Made()
}

// containerOf returns a change's container, and reads the change's data unless that is nil.
func containerOf(ctx context.Context, env *steps.Env, c incident.Change, data any) (n containerNow, err error) {
	var ok bool
	if n.target, ok = env.Case.Targets.Get(c.Targets[0]); !ok {
		return n, fmt.Errorf("the case has no target %s", c.Targets[0])
	}
	if data != nil {
		if err := c.Into(data); err != nil {
			return n, err
		}
	}
	n.Container, err = dockerlook.Find(ctx, env, n.target)
	return n, err
}

// containerUnseen is the standing of a change whose container could not be inspected.
func containerUnseen(err error) incident.Standing {
	if errors.Is(err, dockerlook.ErrRemoved) {
		return incident.Stands(incident.Lapsed, "the container has been removed")
	}
	return incident.Stands(incident.Unseen, "%s", incident.Explain(err))
}

// containerUnlessRemoved drops the error of a container that has left nothing to change.
func containerUnlessRemoved(err error) error {
	if errors.Is(err, dockerlook.ErrRemoved) {
		return nil
	}
	return err
}

// containerProcesses returns the container's processes, where this host's kernel shows them.
func containerProcesses(ctx context.Context, env *steps.Env, t incident.Target) ([]*incident.Process, error) {
	if t.Remote {
		return nil, nil
	}
	j, err := look.Now(ctx, env)
	if err != nil {
		return nil, err
	}
	return j.InContainer(t.Container.ID), nil
}

// owners says who else might bring the workload back.
func (n containerNow) owners() (caveats []string) {
	if service := n.Labels["com.docker.swarm.service.name"]; service != "" {
		caveats = append(caveats, fmt.Sprintf("Swarm will start another task with the same flaw and secrets, and may remove this one: docker service scale %s=0", service))
	}
	if project := n.Labels["com.docker.compose.project"]; project != "" {
		caveats = append(caveats, fmt.Sprintf("docker compose up in the project %s would start it again or replace it, and compose down would remove it", project))
	}
	if pod := n.Labels["io.kubernetes.pod.name"]; pod != "" {
		caveats = append(caveats, fmt.Sprintf("the kubelet will replace it: contain its pod with --pod %s/%s", n.Labels["io.kubernetes.pod.namespace"], pod))
	}
	return caveats
}
