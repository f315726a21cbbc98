package contain

import (
	"maps"
	"slices"

	"firebreak/providers/kube"
)

// isolationLabels returns the labels that a pod is to have: the mark, and none
// that its Services, its controller or an allow needs, as far as that is safe.
func isolationLabels(s kube.Surroundings, mark string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, s.Pod.Labels)
	labels[kube.IsolatedLabel] = mark
	leave := slices.Clone(s.Services)
	if s.Controller != nil {
		leave = append(leave, *s.Controller)
	}
	for _, p := range s.Policies {
		if p.Allows() {
			leave = append(leave, p.Chooser)
		}
	}
	for _, chooser := range leave {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if !chooser.Selects(labels) {
				break
			}
			fewer := maps.Clone(labels)
			delete(fewer, key)
			if key != kube.IsolatedLabel && !chooser.Selects(fewer) && !isolationLoosens(s, labels, fewer) {
				labels = fewer
			}
		}
	}
	return labels
}

// isolationLoosens reports whether a change of labels lifts a deny rule, or
// brings the pod under an allow. Leaving a plain NetworkPolicy lifts nothing,
// since ours denies more and takes over in the same patch.
func isolationLoosens(s kube.Surroundings, from, to map[string]string) bool {
	return slices.ContainsFunc(s.Policies, func(p kube.Policy) bool {
		was, is := p.Selects(from), p.Selects(to)
		return (p.Denies && was && !is) || (p.Allows() && is && !was)
	})
}

// isolationAllows returns the policies that let anything through for a pod with these labels.
func isolationAllows(s kube.Surroundings, labels map[string]string) []kube.Policy {
	return slices.DeleteFunc(slices.Clone(s.Policies), func(p kube.Policy) bool { return !p.Allows() || !p.Selects(labels) })
}

func isolationNames(policies []kube.Policy) (names []string) {
	for _, p := range policies {
		names = append(names, p.String())
	}
	return slices.Compact(names)
}

// isolationServices names the Services that select the pod now: those that it leaves, and the rest.
func isolationServices(s kube.Surroundings, after map[string]string) (leaves, stays []string) {
	for _, service := range s.Services {
		if service.Selects(after) {
			stays = append(stays, service.String())
		} else if service.Selects(s.Pod.Labels) {
			leaves = append(leaves, service.String())
		}
	}
	return leaves, stays
}
