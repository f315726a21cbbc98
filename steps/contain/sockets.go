package contain

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/steps"
)

// Sockets destroys the confirmed targets' connections.
var Sockets = steps.Definition{
	Name:  "sockets",
	Title: "Destroy its connections",
	Why: "A killed process's socket lives on and keeps retransmitting, " +
		"so what it had queued would reach the intruder as soon as the block is lifted.",
	Local:    true,
	For:      steps.ForThisKernel,
	Requires: []steps.Ability{steps.SeeProcesses, steps.EndSockets},
	New:      func() any { return &sockets{} },
}

type sockets struct{}

// socketsOf returns a target's connections, and those that a dead process left
// sending to a confirmed suspect's peer.
func socketsOf(j *detect.Judge, env *steps.Env, f family) (own []*incident.Socket) {
	type peer struct {
		netns uint64
		addr  netip.AddrPort
	}
	inside, seen, hostile := map[int]bool{}, map[*incident.Socket]bool{}, map[peer]bool{}
	for _, p := range f.members {
		inside[p.PID] = true
	}
	for _, p := range f.members {
		for _, k := range j.SocketsOf(p) {
			if seen[k] || !k.Connected() || k.Proto == "raw" {
				continue
			}
			outsiders := slices.DeleteFunc(slices.Clone(k.Owners), func(pid int) bool { return inside[pid] })
			// An inherited connection is its other holder's, unless it is the very one that a shell takes orders on.
			orders := (j.SocketAt(p, 0) == k || j.SocketAt(p, 1) == k) && heldBySuspect(env, k) &&
				!slices.ContainsFunc(outsiders, func(pid int) bool { return j.Spared(j.Process(pid)) != "" })
			if len(outsiders) == 0 || orders {
				own, seen[k] = append(own, k), true
				hostile[peer{k.NetNS, k.Remote}] = hostile[peer{k.NetNS, k.Remote}] || heldBySuspect(env, k)
			}
		}
	}
	for _, k := range j.Sockets {
		if k.Inode == 0 && k.Queued > 0 && hostile[peer{k.NetNS, k.Remote}] {
			own = append(own, k)
		}
	}
	return own
}

func heldBySuspect(env *steps.Env, k *incident.Socket) bool {
	return slices.ContainsFunc(env.Case.Open(), func(f incident.Finding) bool {
		return f.Level == incident.Confirmed && slices.Contains(k.Owners, f.PID)
	})
}

func flowsOf(sockets []*incident.Socket) (flows []string) {
	for _, k := range sockets {
		flows = append(flows, k.String())
	}
	slices.Sort(flows)
	return flows
}

func (*sockets) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	j, all, err := families(ctx, env)
	if err != nil {
		return steps.Plan{}, err
	}
	plan := steps.Plan{Nothing: "no confirmed target has a connection"}
	for _, f := range all {
		if own := socketsOf(j, env, f); len(own) > 0 {
			c := f.change(f.key(flowsOf(own)), "destroy the %s of %s: %s", incident.Count(len(own), "connection"), f.Label(), incident.Some(flowsOf(own), 4))
			c.Undo, c.Effect = incident.UndoNever, incident.Restrains
			plan.Changes = append(plan.Changes, c.With(own))
		}
	}
	return plan, nil
}

// remaining returns the change's sockets that still exist, and any that the target has made since.
func remaining(ctx context.Context, env *steps.Env, c incident.Change) ([]*incident.Socket, error) {
	var planned []*incident.Socket
	j, f, err := current(ctx, env, c)
	if err = errors.Join(err, c.Into(&planned)); err != nil {
		return nil, err
	}
	left := socketsOf(j, env, f)
	if f.Root.Boot != env.Host.Identity().Boot {
		return left, nil
	}
	for _, k := range j.Sockets {
		if !slices.Contains(left, k) && slices.ContainsFunc(planned, func(was *incident.Socket) bool {
			return was.NetNS == k.NetNS && was.Flow == k.Flow && (k.Inode == was.Inode || k.Inode == 0)
		}) {
			left = append(left, k)
		}
	}
	return left, nil
}

func (*sockets) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	left, err := remaining(ctx, env, c)
	if err != nil {
		return err
	}
	return w.Host.Destroy(ctx, left)
}

func (*sockets) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	return poll(ctx, env, time.Second, func() incident.Proof {
		switch left, err := remaining(ctx, env, c); {
		case err != nil:
			return incident.Unproved("%v", err)
		case len(left) > 0:
			return incident.Unproved("the kernel still lists %s", incident.Some(flowsOf(left), 4))
		}
		return incident.Proved("the kernel lists none of its connections any more")
	})
}
