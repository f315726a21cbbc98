package contain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/providers/kube"
	"firebreak/steps"
)

const (
	// isolationWait is how long a plugin has to take a policy up, which the API never reports.
	isolationWait   = 6 * time.Second
	isolationByNode = "the helper's block on the node holds"
	isolationOffer  = "--approve pod-block cuts it off on its node, with any plugin"
)

func (*isolateStep) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	i, err := isolationOf(c)
	if err != nil {
		return incident.Unproved("%v", err)
	}
	s, err := env.Kube.Surroundings(ctx, i.Pod)
	if err != nil {
		return incident.Unproved("%v", err)
	}
	if held, err := isolationHolds(ctx, env, s.Pod, i.Mark); err != nil {
		return incident.Unproved("%v", err)
	} else if !held {
		return incident.Unproved("the pod %s has lost its label %s, or the label its deny", i.Pod, kube.IsolatedLabel)
	}
	if t, _ := env.Case.Targets.Get(c.Targets[0]); podhelper.Blocked(env.Case, t) {
		return incident.Proved("%s the pod %s; the network policy is in place, but was not shown to hold it", isolationByNode, i.Pod)
	}
	if slices.ContainsFunc(env.Case.Changes.All(), func(r incident.Record) bool {
		return r.Step != c.Step && r.Effect == incident.Blocks && r.Holding() && slices.Contains(r.Targets, c.Targets[0])
	}) {
		return incident.Unproved("the policy of the pod %s cannot be tested behind another block, which is not proved either", i.Pod)
	}
	proof := isolationTest(ctx, env, i, s)
	if !proof.Proved {
		proof.Detail = fmt.Sprintf("the pod %s is not shown to be cut off: %s; %s", i.Pod, proof.Detail, isolationOffer)
	}
	return proof
}

// isolationWithdraw takes back a proof that rested on the node's block, once that is lifted.
func isolationWithdraw(env *steps.Env, t incident.Target, earlier incident.Record) {
	if earlier.Made() && earlier.Proof.Proved && strings.Contains(earlier.Proof.Detail, isolationByNode) && !podhelper.Blocked(env.Case, t) {
		env.Report(incident.Proof{Change: earlier.ID, Detail: "the block on the node, which its proof rested on, is no longer in force"})
	}
}

func isolationTest(ctx context.Context, env *steps.Env, i isolation, s kube.Surroundings) incident.Proof {
	if s.Pod.HostNetwork {
		return incident.Unproved(isolationOnHost)
	}
	before, err := isolationBaselineOf(env, i)
	if err != nil {
		return isolationAskPod(ctx, env, s, err)
	}
	var now isolationSight
	poll(ctx, env, isolationWait, func() incident.Proof {
		now, err = isolationProbe(ctx, env, i, s.Pod)
		return incident.Proof{Proved: err != nil || (now.Dropped && len(now.Open) == 0)}
	})
	if err != nil {
		return isolationAskPod(ctx, env, s, err)
	}
	return isolationJudge(i, s, before, now)
}

// isolationAskPod is for when there is no probe. The pod's own answer can only disprove.
func isolationAskPod(ctx context.Context, env *steps.Env, s kube.Surroundings, cause error) incident.Proof {
	var now isolationSight
	if at := slices.IndexFunc(s.Pod.Containers, func(c kube.Container) bool { return c.Running }); at >= 0 {
		poll(ctx, env, isolationWait, func() incident.Proof {
			now, _ = isolationLook(ctx, env, s.Pod, s.Pod.Containers[at].Name)
			return incident.Proof{Proved: !now.Reached}
		})
	}
	if now.Reached {
		return incident.Unproved("%s; there is no trustworthy probe: %v", isolationLeak(s, now), cause)
	}
	text := fmt.Sprintf("there is no trustworthy probe: %v", cause)
	if allows := isolationNames(isolationAllows(s, s.Pod.Labels)); len(allows) > 0 {
		text += "; traffic is still allowed by " + strings.Join(allows, ", ")
	}
	return incident.Unproved("%s", text)
}

// isolationLeak explains a new connection that works.
func isolationLeak(s kube.Surroundings, now isolationSight) string {
	text := "it still reaches the API's Service address"
	if len(now.Open) > 0 {
		text += " and is connected to " + incident.Some(now.Open, 3)
	}
	allows := isolationAllows(s, s.Pod.Labels)
	if !slices.ContainsFunc(allows, func(p kube.Policy) bool { return p.AllowsOut }) && len(s.Unread) == 0 {
		return text + ", so the network plugin does not enforce the policy"
	}
	if len(allows) == 0 {
		return text + ": the network plugin does not enforce the policy, or one that could not be read allows it"
	}
	return text + ": the network plugin does not enforce the policy, or that is allowed by " + strings.Join(isolationNames(allows), ", ")
}

func isolationJudge(i isolation, s kube.Surroundings, before isolationBaseline, now isolationSight) incident.Proof {
	const fails = "a new connection that worked before now fails"
	switch open := isolationStillAllowed(i, s, before); {
	case now.Reached:
		return incident.Unproved("%s", isolationLeak(s, now))
	case !now.Dropped:
		return incident.Unproved("%s, but at once and not by timing out, which the pod could have brought about itself", fails)
	case len(now.Open) > 0:
		return incident.Unproved("%s, but the plugin may let old ones live, and these are still open: %s", fails, incident.Some(now.Open, 5))
	case len(open) > 0:
		return incident.Unproved("%s, but other traffic is still allowed by %s", fails, strings.Join(open, ", "))
	case len(s.Unread) > 0:
		return incident.Unproved("%s, but a policy that was not seen may allow others: %s", fails, s.Unread[0])
	}
	return incident.Proved("the network policy holds the pod %s: from a probe beside it, %s, and no old one is answered (%d before, %d left resending in vain)",
		i.Pod, fails, len(before.Open)+len(before.Cut), len(now.Cut))
}

// isolationStillAllowed names the allows that no true deny is shown to override.
// A cluster can serve a kind that nothing enforces. So a true deny counts only if
// the probe once got out through an allow, and fails with all of those still there.
func isolationStillAllowed(i isolation, s kube.Surroundings, before isolationBaseline) []string {
	allows := isolationAllows(s, s.Pod.Labels)
	names := isolationNames(allows)
	if len(before.Allows) == 0 || slices.ContainsFunc(before.Allows, func(name string) bool { return !slices.Contains(names, name) }) {
		return names
	}
	return isolationNames(slices.DeleteFunc(allows, func(allow kube.Policy) bool {
		return slices.ContainsFunc(s.Policies, func(p kube.Policy) bool {
			return p.Mark == i.Mark && p.Denies && p.Selects(s.Pod.Labels) && slices.Contains(allow.YieldsTo, p.Kind)
		})
	}))
}
