package contain

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
)

// ContainerDisconnect takes each confirmed container off its networks.
var ContainerDisconnect = steps.Definition{
	Name:     "container-disconnect",
	Title:    "Disconnect the container",
	Why:      "With its interfaces gone it can send nothing, whatever its runtime, and whatever it may do to its own firewall.",
	Local:    true,
	For:      steps.ForContainers,
	Requires: []steps.Ability{steps.Docker},
	New:      func() any { return &containerDisconnect{} },
}

type containerDisconnect struct{}

// containerIdleLinks lead nowhere. All but the first are put in every namespace by a tunnel module.
var containerIdleLinks = []string{"lo", "tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"}

func (*containerDisconnect) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	return containerPlan(ctx, env, func(n containerNow) (steps.Plan, error) {
		// What an earlier attempt took away is known only to its record.
		var networks []docker.Endpoint
		if earlier, made := containerEarlier(env, n.target.ID); made {
			if err := earlier.Into(&networks); err != nil {
				return steps.Plan{}, err
			}
		}
		networks = append(containerMissing(n, networks), n.Networks...)
		if len(networks) == 0 {
			return steps.Plan{Nothing: containerNoNetwork(env, n)}, nil
		}
		c := n.change(n.target.ID, "disconnect %s from %s", n.target.Label(), containerNetworkNames(networks))
		c.Undo, c.Effect, c.Lasting = incident.UndoLift, incident.Blocks, true
		c.Caveats = []string{"it does not cover unix sockets or shared volumes", "docker start may join it to its first network again"}
		if len(n.Reaches) > 0 {
			c.Caveats = append(c.Caveats, "it was given "+strings.Join(n.Reaches, " and ")+", so the intruder may be outside it already")
		}
		err := containerWithGuests(ctx, env, n, &c)
		return steps.Plan{Changes: []incident.Change{c.With(networks)}}, err
	})
}

// containerNoNetwork says why there is nothing to disconnect, and what that leaves open.
func containerNoNetwork(env *steps.Env, n containerNow) string {
	owner, guest := strings.CutPrefix(n.NetworkMode, "container:")
	switch {
	case guest:
		owner = "the container " + owner[:min(len(owner), 12)]
	case n.NetworkMode == "host":
		owner = "the host"
	default:
		return n.target.Label() + " is on no network"
	}
	why := n.target.Label() + " uses the network of " + owner + ", which Docker cannot take from it"
	dockerlook.Note(env, "%s: only an egress block or its stop cuts it off", why)
	return why
}

// containerWithGuests names the other containers that lose their network with this one.
func containerWithGuests(ctx context.Context, env *steps.Env, n containerNow, c *incident.Change) error {
	guests, err := env.Docker.Guests(ctx, n.Container)
	for _, g := range guests {
		if env.Case.Level(incident.Container{ID: g.ID}.TargetID()) != incident.Confirmed {
			c.Scope, c.Affects = incident.ScopeShared, append(c.Affects, "the container "+g.Name+", which uses its network and loses it")
			c.Touches = append(slices.Clip(c.Touches), "container:"+g.Name, "container:"+g.ID, "container:"+g.ID[:min(len(g.ID), 12)])
		}
	}
	return err
}

// containerMissing returns those of the networks that it is not on now.
func containerMissing(n containerNow, networks []docker.Endpoint) []docker.Endpoint {
	return slices.DeleteFunc(slices.Clone(networks), func(was docker.Endpoint) bool {
		return slices.ContainsFunc(n.Networks, func(e docker.Endpoint) bool { return e.Network == was.Network })
	})
}

func containerNetworkNames(networks []docker.Endpoint) string {
	var names []string
	for _, e := range networks {
		names = append(names, e.Network)
	}
	return incident.Some(names, 6)
}

func (*containerDisconnect) Apply(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) error {
	var networks []docker.Endpoint
	n, err := containerOf(ctx, env, c, &networks)
	if n.Restarting {
		return nil // Docker refuses between two runs. It is unproved, and has another turn after the stop.
	}
	for _, e := range n.Networks {
		// One that it joined after the plan could not be restored. The proof names it, and a resume takes it.
		if slices.ContainsFunc(networks, func(planned docker.Endpoint) bool { return planned.Network == e.Network }) {
			err = errors.Join(err, w.Docker.Disconnect(ctx, n.ID, e.Network))
		}
	}
	return err
}

func (*containerDisconnect) Prove(ctx context.Context, env *steps.Env, c incident.Change) incident.Proof {
	return poll(ctx, env, time.Second, func() incident.Proof {
		n, err := containerOf(ctx, env, c, nil)
		switch {
		case err != nil:
			return incident.Unproved("%s", incident.Explain(err))
		case len(n.Networks) > 0:
			return incident.Unproved("%s is still on %s", n.target.Label(), containerNetworkNames(n.Networks))
		case !n.Running:
			return incident.Proved("%s is on no network, and is not running", n.target.Label())
		}
		inside, err := containerProcesses(ctx, env, n.target)
		if err != nil {
			return incident.Unproved("%v", err)
		}
		if len(inside) == 0 {
			return incident.Proved("%s is on no network%s", n.target.Label(), containerHearsay)
		}
		return containerNoLinks(ctx, env, n.target, inside)
	})
}

// containerNoLinks asks the kernel, which also knows of interfaces that Docker did not make.
func containerNoLinks(ctx context.Context, env *steps.Env, t incident.Target, inside []*incident.Process) incident.Proof {
	seen := map[uint64]bool{}
	for _, p := range inside {
		if seen[p.NetNS] {
			continue
		}
		seen[p.NetNS] = true
		file, err := env.Host.Open(ctx, p.Pin, "net/dev")
		if err != nil {
			return incident.Unproved("the interfaces of %s cannot be read: %v", p.Label(), err)
		}
		table, err := io.ReadAll(file)
		if err = errors.Join(err, file.Close()); err != nil {
			return incident.Unproved("the interfaces of %s cannot be read: %v", p.Label(), err)
		}
		for line := range strings.Lines(string(table)) {
			if name, _, ok := strings.Cut(strings.TrimSpace(line), ":"); ok && !slices.Contains(containerIdleLinks, name) {
				return incident.Unproved("Docker shows %s on no network, but %s still has the interface %s", t.Label(), p.Label(), name)
			}
		}
	}
	return incident.Proved("the kernel shows no interface but loopback in %s", t.Label())
}
