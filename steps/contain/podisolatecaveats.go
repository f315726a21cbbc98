package contain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"firebreak/providers/kube"
	"firebreak/steps"
)

const isolationOnHost = "the pod is on its node's network, where policies do not apply"

// isolationNoProbe says why a probe would be no trustworthy observer, or is "".
func isolationNoProbe(env *steps.Env, s kube.Surroundings) string {
	switch {
	case s.Pod.HostNetwork:
		return isolationOnHost
	case s.Pod.Phase != "Running":
		return "the pod is not running"
	case s.Meddles != "":
		return "the pod could falsify a probe, since " + s.Meddles
	case env.Options.ReversibleOnly:
		return "--reversible-only rules out a probe, whose entry stays in the pod's spec"
	}
	return ""
}

func isolationSummary(i isolation, s kube.Surroundings, after map[string]string) string {
	text := fmt.Sprintf("deny all traffic of the pod %s, by a %s named %s", i.Pod,
		strings.Join(append([]string{kube.PlainPolicy}, i.TrueDenies...), " and a "), i.Name())
	if len(i.Labels) > 0 {
		text += "; take off its labels " + strings.Join(slices.Sorted(maps.Keys(i.Labels)), ", ")
	}
	leaves, _ := isolationServices(s, after)
	if i.Controller != "" {
		leaves = append(leaves, i.Controller)
	}
	if len(leaves) > 0 {
		text += ", so that it leaves " + strings.Join(leaves, ", ")
	}
	if i.Image != "" {
		text += "; add an ephemeral container from " + i.Image + " to test the deny"
	}
	return text
}

func isolationCaveats(env *steps.Env, i isolation, s kube.Surroundings, after map[string]string) (caveats []string) {
	add := func(when bool, format string, a ...any) {
		if when {
			caveats = append(caveats, fmt.Sprintf(format, a...))
		}
	}
	const (
		flawed = "a replacement with the same flaw and secrets"
		needed = "a label that it selects by also keeps the pod under a deny, or out of an allow"
	)
	add(s.Pod.HostNetwork, "%s: only --approve pod-block can cut it off", isolationOnHost)
	switch owner := s.Pod.Controller; {
	case owner.Kind == "":
	case s.Controller == nil:
		add(true, "the pod may stay with the %s %s, whose selector is not known; that may delete it, or start %s", owner.Kind, owner.Name, flawed)
	case s.Controller.Selects(after):
		add(true, "the pod stays with the %s: %s", s.Controller, needed)
	case owner.Kind == "StatefulSet":
		add(true, "the %s is one pod short while this one has the name, and then starts %s, on the same volumes; --approve pod-scale stops that", s.Controller, flawed)
	default:
		add(true, "the %s will start %s; --approve pod-scale stops that", s.Controller, flawed)
	}
	_, stays := isolationServices(s, after)
	add(len(stays) > 0, "the pod stays in %s, whose requests to it will fail: %s", strings.Join(stays, ", "), needed)
	add(len(s.ByAddress) > 0, "the pod stays in the Service %s, which has no selector and lists its address", strings.Join(s.ByAddress, ", "))
	allows := strings.Join(isolationNames(isolationAllows(s, after)), ", ")
	add(allows != "" && len(i.TrueDenies) == 0, "what these allow stays open, since the cluster has no deny that overrides an allow: %s", allows)
	add(allows != "" && len(i.TrueDenies) > 0, "what these allow stays open unless the %s overrides it: %s", strings.Join(i.TrueDenies, " or the "), allows)
	for _, cause := range s.Unread {
		add(true, "a policy that was not seen may allow traffic, or deny by a label that is taken off: %s", cause)
	}
	for _, cause := range s.Unknown {
		add(true, "the pod may stay in a Service or with its controller: %s", cause)
	}
	add(len(env.Options.AllowEgress) > 0, "--allow-egress does not apply: the policy lets nothing out, %v included", env.Options.AllowEgress)
	add(true, "traffic with the pod's own node stays open, and the network plugin may keep open connections, or enforce nothing")
	add(true, "whoever may edit the pod's labels or the policy can lift it")
	add(i.Image != "", "the ephemeral container's entry stays in the pod's spec, even after an undo")
	add(i.Image == "", "the deny cannot be proved: %s", i.NoProbe)
	return caveats
}
