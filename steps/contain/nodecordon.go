package contain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// NodeCordon keeps new pods off the nodes of the confirmed pods.
var NodeCordon = steps.Definition{
	Name:     "node-cordon",
	Title:    "Cordon the node",
	Why:      "An intruder who got out of the pod can read the secrets of every pod that lands on its node.",
	For:      steps.ForPods,
	Requires: []steps.Ability{steps.Kubernetes},
	Permissions: []kube.Permission{
		{Verb: "get", Resource: "nodes", Cluster: true, Optional: true},
		{Verb: "patch", Resource: "nodes", Cluster: true, Optional: true},
	},
	New: func() any { return &nodeCordonStep{} },
}

type nodeCordonStep struct{}

type nodeCordoned struct {
	Node string `json:"node"`
}

func (*nodeCordonStep) Plan(ctx context.Context, env *steps.Env) (plan steps.Plan, failures error) {
	targets := map[string][]string{}
	for _, t := range env.Case.Confirmed() {
		if t.Pod.Node != "" {
			targets[t.Pod.Node] = append(targets[t.Pod.Node], t.ID)
		}
	}
	var reasons []string
	for _, node := range slices.Sorted(maps.Keys(targets)) {
		switch now, err := env.Kube.Cordon(ctx, node); {
		case errors.Is(err, kube.ErrNotFound):
			reasons = append(reasons, "the node "+node+" is gone")
		case errors.Is(err, kube.ErrForbidden):
			// Few responders may touch nodes, and the phase can do without.
			reasons = append(reasons, incident.Explain(err))
		case err != nil:
			failures = errors.Join(failures, err)
		case now.On && now.By != env.Case.Case.ID:
			reasons = append(reasons, "the node "+node+" is cordoned already, and stays so")
		default:
			plan.Changes = append(plan.Changes, incident.Change{ID: incident.Slug(node, 253), Summary: "cordon the node " + node,
				Targets: targets[node], Scope: incident.ScopeShared, Optional: true, Undo: incident.UndoLift, Touches: []string{"node:" + node},
				Affects: []string{"every pod that would be scheduled on " + node},
				Caveats: []string{"the pods that are on it keep running, and DaemonSets still place theirs there"},
			}.With(nodeCordoned{node}))
		}
	}
	plan.Nothing = cmp.Or(strings.Join(reasons, "; "), "no confirmed pod is on a node")
	return plan, failures
}

func (*nodeCordonStep) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var d nodeCordoned
	if err := c.Into(&d); err != nil {
		return err
	}
	return w.Kube.SetCordon(ctx, d.Node, env.Case.Case.ID, true)
}

func (*nodeCordonStep) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	switch node, now, err := nodeCordonRead(ctx, env, c); {
	case err != nil:
		return incident.Unproved("%s", incident.Explain(err))
	case !now.On:
		return incident.Unproved("the node %s still takes new pods", node)
	default:
		return incident.Proved("the API shows the node %s as unschedulable", node)
	}
}

func (*nodeCordonStep) Undo(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var d nodeCordoned
	err := c.Into(&d)
	if err == nil {
		err = w.Kube.SetCordon(ctx, d.Node, env.Case.Case.ID, false)
	}
	if errors.Is(err, kube.ErrNotFound) {
		return nil
	}
	return err
}

func (*nodeCordonStep) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	switch node, now, err := nodeCordonRead(ctx, env, c); {
	case errors.Is(err, kube.ErrNotFound):
		return incident.Stands(incident.Lapsed, "the node %s is gone", node)
	case err != nil:
		return incident.Stands(incident.Unseen, "%s", incident.Explain(err))
	case !now.On:
		return incident.Stands(incident.Absent, "the node %s takes new pods", node)
	case now.By != env.Case.Case.ID:
		return incident.Stands(incident.Absent, "the node %s is cordoned, but not by this case", node)
	default:
		return incident.Stands(incident.InForce, "the node %s is cordoned", node)
	}
}

func nodeCordonRead(ctx context.Context, env *steps.Env, c incident.Change) (node string, now kube.Cordon, err error) {
	var d nodeCordoned
	if err = c.Into(&d); err == nil {
		now, err = env.Kube.Cordon(ctx, d.Node)
	}
	return d.Node, now, err
}
