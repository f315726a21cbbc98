package contain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firebreak/internal/config"
	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/providers/firewall"
	"firebreak/steps"
	"firebreak/steps/internal/look"
)

// Egress drops all that the confirmed targets send.
var Egress = steps.Definition{
	Name:  "egress",
	Title: "Cut the network",
	Why: "The kernel goes on sending what a frozen process has queued. " +
		"The block drops open connections as well as new ones, over IPv4 and IPv6.",
	Local:    true,
	For:      steps.ForThisKernel,
	Requires: []steps.Ability{steps.SeeProcesses, steps.Firewall},
	New:      func() any { return &egress{} },
}

type egress struct{}

// blocking is one plan's view of the host.
type blocking struct {
	*detect.Judge
	env   *steps.Env
	all   []family
	allow []config.Peer
	// caveats hold for every block.
	caveats []string
}

func (*egress) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	// Open DNS would be a tunnel, so names are looked up before the block and never after.
	allow, unresolved := look.Resolve(ctx, env, env.Options.AllowEgress)
	j, all, err := families(ctx, env)
	if err != nil {
		return steps.Plan{}, err
	}
	b := &blocking{Judge: j, env: env, all: all, allow: allow, caveats: []string{"root can lift it, and a reboot removes it"}}
	if len(allow) > 0 {
		b.caveats = append(b.caveats, fmt.Sprint("it lets out what goes to ", allow))
	}
	if len(unresolved) > 0 {
		b.caveats = append(b.caveats, "it does not let out "+strings.Join(unresolved, ", ")+", which could not be resolved")
	}
	plan := steps.Plan{Nothing: nothing(j, all)}
	var unbounded []string
	for _, f := range all {
		changes, why := b.workloadBlocks(f)
		if plan.Changes = append(plan.Changes, changes...); why != "" {
			unbounded = append(unbounded, fmt.Sprintf("no narrower block holds %s: %s", f.Label(), why))
		}
	}
	if len(unbounded) > 0 || (env.Options.Egress == "host" && !b.released("host")) {
		c := b.hostBlock()
		c.Caveats = append(unbounded, c.Caveats...)
		plan.Changes = append(plan.Changes, c)
	}
	return plan, nil
}

// released reports whether a block was lifted, and nothing has come back to call for it again.
func (b *blocking) released(key string) bool {
	earlier, _ := b.env.Case.Changes.Get(b.env.Step + "/" + key)
	return earlier.Undone && earlier.Proof.Proved && len(everyone(b.all)) == 0
}

func (b *blocking) block(key string, netns uint64, who firewall.Identity, flows []incident.Flow) firewall.Block {
	plain := strings.NewReplacer("-", "_", ".", "_").Replace
	return firewall.Block{Table: plain("firebreak_" + incident.Slug(b.env.Case.Case.ID, 40)), Name: plain(b.env.Step + "_" + key),
		NetNS: netns, Who: who, Flows: flows, Allow: b.allow}
}

// workloadBlocks plans a block in each network namespace that a target reaches,
// and says why if one of them has no boundary that holds only targets.
func (b *blocking) workloadBlocks(f family) (changes []incident.Change, why string) {
	spaces := map[uint64]bool{}
	for _, p := range f.members {
		spaces[p.NetNS] = true
	}
	if len(f.members) == 0 {
		return b.blockOfTheDead(f), ""
	}
	for _, netns := range slices.Sorted(maps.Keys(spaces)) {
		who, name, reason := b.boundary(f, netns)
		if reason != "" {
			why = reason
			continue
		}
		changes = append(changes, b.workloadBlock(f, netns, who, name))
	}
	return changes, why
}

func (b *blocking) workloadBlock(f family, netns uint64, who firewall.Identity, name string) incident.Change {
	key := f.ID
	if netns != f.NetNS {
		key = fmt.Sprintf("%s-net%d", f.ID, netns)
	}
	flows := b.flows(netns, f)
	c := f.change(key, "drop all that %s sends, by %s, its %s included", f.Label(), name, incident.Count(len(flows), "open connection"))
	c.Undo, c.Effect = incident.UndoLift, incident.Blocks
	c.Caveats = append([]string{"it does not cover unix sockets, packet sockets, or what is sent from outside " + name}, b.caveats...)
	if who.UID != 0 {
		c.Touches = []string{fmt.Sprint("user:", who.UID), "user:" + f.User}
	}
	return c.With(b.block(key, netns, who, flows))
}

// blockOfTheDead keeps a dead target's own user cut off, since it may have left a way back in.
func (b *blocking) blockOfTheDead(f family) []incident.Change {
	earlier, _ := b.env.Case.Changes.Get(b.env.Step + "/" + f.ID)
	inUse := slices.ContainsFunc(b.Processes, func(p *incident.Process) bool { return p.UID == f.UID })
	if made, _ := blockOf(earlier.Change); earlier.Made() && made.Who.UID == 0 {
		return nil // It was held by another boundary.
	}
	if earlier.Undone || !f.OwnUID || inUse || len(f.spared) > 0 || f.NetNS != b.Process(b.Self).NetNS {
		return nil
	}
	return []incident.Change{b.workloadBlock(f, f.NetNS, firewall.Identity{UID: f.UID}, "its user "+look.UserOf(f.User, f.UID))}
}

// boundary returns the narrowest identity in a namespace that only targets have.
func (b *blocking) boundary(f family, netns uint64) (who firewall.Identity, name, whyNot string) {
	if netns == 0 {
		return who, "", "its network namespace cannot be seen without root"
	}
	insiders := everyone(b.all)
	// A process whose namespace cannot be read may be in this one.
	here := func(p *incident.Process) bool { return p.NetNS == netns || p.NetNS == 0 }
	if len(b.Bystanders(insiders, func(p *incident.Process) bool { return here(p) && !b.Genuine(p, "pause") })) == 0 {
		return firewall.Identity{All: true}, "its network namespace", ""
	}
	members := slices.DeleteFunc(slices.Clone(f.members), func(p *incident.Process) bool { return p.NetNS != netns })
	every := func(is func(*incident.Process) bool) bool {
		return !slices.ContainsFunc(members, func(p *incident.Process) bool { return !is(p) })
	}
	cgroup, own := ownCgroup(b.Judge, f, insiders, false)
	if who = (firewall.Identity{Cgroup: cgroup.Path}); own && b.env.Firewall.CanMatch(who) &&
		every(func(p *incident.Process) bool { return cgroup.Holds(cgroupOf(p, false)) }) {
		return who, "its cgroup " + cgroup.Path, ""
	}
	first := members[0]
	user := look.UserOf(first.User, first.UID)
	const shared = "it has no network namespace or cgroup of its own, and "
	switch others := b.Bystanders(insiders, func(p *incident.Process) bool { return here(p) && p.UID == first.UID }); {
	case first.UID == 0:
		return who, "", shared + "runs as root"
	case !every(func(p *incident.Process) bool { return p.UID == first.UID }):
		return who, "", shared + "runs as several users"
	case len(others) > 0:
		return who, "", shared + "shares " + user + " with " + labels(others)
	}
	return firewall.Identity{UID: first.UID}, "its user " + user, ""
}

// flows returns the targets' connections in a namespace. The allow list spares
// the agent's own, but never one that a confirmed suspect holds.
func (b *blocking) flows(netns uint64, all ...family) (flows []incident.Flow) {
	for _, f := range all {
		for _, k := range socketsOf(b.Judge, b.env, f) {
			allowed := slices.ContainsFunc(b.allow, func(p config.Peer) bool { return p.Covers(k.Remote) })
			if k.NetNS == netns && (!allowed || heldBySuspect(b.env, k)) {
				flows = append(flows, k.Flow)
			}
		}
	}
	return flows
}

func blockOf(c incident.Change) (b firewall.Block, err error) {
	err = c.Into(&b)
	return b, err
}

func (*egress) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	b, err := blockOf(c)
	if err != nil {
		return err
	}
	return w.Firewall.Apply(ctx, b, env.Trial)
}

// Confirm makes the block again, this time with no trial.
func (e *egress) Confirm(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	return e.Apply(ctx, env, w, c)
}

func (*egress) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	b, err := blockOf(c)
	if err != nil {
		return incident.Unproved("%v", err)
	}
	return env.Firewall.Canary(ctx, b)
}

func (*egress) Undo(ctx context.Context, _ *steps.Env, w *steps.Writers, c incident.Change) error {
	b, err := blockOf(c)
	if err != nil {
		return err
	}
	return w.Firewall.Lift(ctx, b)
}

func (*egress) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	b, err := blockOf(c)
	if err != nil {
		return incident.Stands(incident.Unseen, "%v", err)
	}
	return env.Firewall.Standing(ctx, b)
}
