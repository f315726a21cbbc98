package contain

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"firebreak/internal/config"
	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/providers/firewall"
)

// waysIn are the programs that responders reach a host through, inbound or outbound.
var waysIn = []string{"sshd", "sshd-session", "dropbear", "mosh-server", "amazon-ssm-agent", "ssm-agent-worker",
	"ssm-session-worker", "teleport", "tailscaled", "cloudflared", "openvpn", "boundary"}

// hostBlock plans the block of everything but the responder's way in and the protect list.
func (b *blocking) hostBlock() incident.Change {
	netns := b.Process(b.Self).NetNS
	inside := map[int]bool{}
	for _, p := range everyone(b.all) {
		inside[p.PID] = true
	}
	spare := &firewall.Spare{}
	cut, kept, elsewhere := map[string]bool{}, map[string]bool{}, map[uint64]bool{}
	c := incident.Change{ID: "host", Scope: incident.ScopeShared, Undo: incident.UndoLift, Effect: incident.Blocks, Lockout: true,
		Summary: "drop all that this host sends or forwards, open connections included"}
	for _, p := range b.Processes {
		sockets := slices.DeleteFunc(b.SocketsOf(p), func(k *incident.Socket) bool {
			return k.Local.Addr().IsLoopback() || k.Proto == "raw" || slices.ContainsFunc(k.Owners, func(pid int) bool { return inside[pid] })
		})
		_, protected := b.env.Options.Protect.Match(b.Names(p)...)
		switch {
		case inside[p.PID] || p.PID == b.Self:
		case p.NetNS != netns && protected:
			c.Touches = append(c.Touches, b.Names(p)...) // What it forwards cannot be told from the rest.
		case p.NetNS != netns:
			elsewhere[p.NetNS] = true
		case b.isWayIn(p) || protected:
			spareSockets(spare, sockets, true)
			who, ok := b.senderOf(p)
			if ok && !slices.Contains(spare.Senders, who) {
				spare.Senders = append(spare.Senders, who)
			}
			kept[serviceName(p)+map[bool]string{false: " (its present peers only)"}[ok || !dialsOut(sockets)]] = true
		case b.Own(p) && p.PID != 1:
			spareSockets(spare, sockets, false)
			kept[serviceName(p)] = kept[serviceName(p)] || len(sockets) > 0
		case len(sockets) > 0:
			cut[serviceName(p)] = true
		}
	}
	for _, k := range b.Sockets {
		if k.NetNS == netns && b.isOurLogin(k) && !slices.ContainsFunc(k.Owners, func(pid int) bool { return inside[pid] }) {
			spareSockets(spare, []*incident.Socket{k}, true)
			kept["your SSH session"] = true
		}
		// A UDP socket with no process is a kernel tunnel, such as WireGuard, whose contents have passed the block already.
		if k.NetNS == netns && k.Proto == "udp" && !k.Connected() && len(k.Owners) == 0 && len(b.Gaps) == 0 {
			spare.Listeners = append(spare.Listeners, k.Flow)
		}
	}
	for _, f := range b.all {
		c.Targets = append(c.Targets, f.ID)
	}
	c.Affects = append(slices.Sorted(maps.Keys(cut)), "whatever else on this host connects out or looks up a name later")
	if len(elsewhere) > 0 {
		c.Affects = append(c.Affects, "all that is forwarded for "+incident.Count(len(elsewhere), "other network namespace"))
	}
	maps.DeleteFunc(kept, func(_ string, spared bool) bool { return !spared })
	spared := append([]string{"loopback", "DHCP", "firebreak's own calls"}, slices.Sorted(maps.Keys(kept))...)
	c.Caveats = append([]string{"it spares " + incident.Some(spared, 20),
		"it does not cover packet sockets, or a container that is bridged straight to the network"}, b.caveats...)
	block := b.block(c.ID, netns, firewall.Identity{All: true}, b.flows(netns, b.all...))
	block.Spare = spare
	return c.With(block)
}

func (b *blocking) isWayIn(p *incident.Process) bool {
	_, named := b.env.Options.Access.Match(b.Names(p)...)
	return named || b.Genuine(p, waysIn...)
}

// isOurLogin knows the responder's connection by SSH_CONNECTION, whatever serves
// it. sudo drops that variable, so firebreak's ancestors are asked too.
func (b *blocking) isOurLogin(k *incident.Socket) bool {
	if !k.Connected() || k.Proto != "tcp" {
		return false
	}
	self := b.Process(b.Self)
	login := fmt.Sprintf("%s %d %s %d", k.Remote.Addr(), k.Remote.Port(), k.Local.Addr(), k.Local.Port())
	return slices.ContainsFunc(append(b.Ancestors(self), self), func(p *incident.Process) bool {
		return b.Context(p).Getenv("SSH_CONNECTION") == login
	})
}

func dialsOut(sockets []*incident.Socket) bool {
	return slices.ContainsFunc(sockets, func(k *incident.Socket) bool { return k.Connected() && !k.Inbound })
}

// spareSockets keeps the connections alive and, with again set, lets them be made again.
func spareSockets(spare *firewall.Spare, sockets []*incident.Socket, again bool) {
	for _, k := range sockets {
		if k.Connected() {
			spare.Flows = append(spare.Flows, k.Flow)
		}
		switch {
		case !again:
		case !k.Connected() || k.Inbound:
			same := func(l incident.Flow) bool { return l.Proto == k.Proto && l.Local.Port() == k.Local.Port() }
			if !slices.ContainsFunc(spare.Listeners, same) {
				spare.Listeners = append(spare.Listeners, incident.Flow{Proto: k.Proto, Local: k.Local})
			}
		default:
			peer := config.Peer{Net: netip.PrefixFrom(k.Remote.Addr(), k.Remote.Addr().BitLen()), Port: k.Remote.Port()}
			if !slices.Contains(spare.Peers, peer) {
				spare.Peers = append(spare.Peers, peer)
			}
		}
	}
}

// senderOf returns an identity that lets a spared program reach new peers, and
// that no target shares. sshd needs none, and its cgroup may hold whole logins.
func (b *blocking) senderOf(p *incident.Process) (firewall.Identity, bool) {
	members := everyone(b.all)
	own := cgroupOf(p, false)
	who := firewall.Identity{Cgroup: p.Cgroup}
	switch {
	case b.Genuine(p, "sshd", "sshd-session", "dropbear", "mosh-server"):
		return who, false
	case p.Unit() != "" && p.Cgroup == p.Slice && b.env.Firewall.CanMatch(who) &&
		!slices.ContainsFunc(members, func(m *incident.Process) bool { return own.Holds(cgroupOf(m, false)) }):
		return who, true
	}
	shared := slices.ContainsFunc(b.all, func(f family) bool { return f.UID == p.UID }) ||
		slices.ContainsFunc(members, func(m *incident.Process) bool { return m.UID == p.UID })
	return firewall.Identity{UID: p.UID}, p.UID != 0 && !shared
}

func serviceName(p *incident.Process) string {
	if unit := p.Unit(); unit != "" {
		return unit
	}
	return fmt.Sprintf("%s (pid %d)", detect.Title(p), p.PID)
}
