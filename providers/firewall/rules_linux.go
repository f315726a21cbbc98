package firewall

import (
	"errors"
	"slices"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"firebreak/internal/config"
	"firebreak/internal/incident"
)

// A block's parts. The output and forward chains send what the block holds to
// the deny chain, whose last two rules count the canary and drop everything.
const (
	outputChain  = "output"
	forwardChain = "forward"
	denyChain    = "deny"
	trialSet     = "trial"
)

// builder queues one block's rules on a connection.
type builder struct {
	Block
	conn *nftables.Conn
	err  error
}

func (b Block) build(conn *nftables.Conn, trial time.Duration) error {
	conn.AddTable(b.table())
	r := &builder{Block: b, conn: conn}
	deny := conn.AddChain(&nftables.Chain{Table: b.table(), Name: b.part(denyChain)})
	var output *nftables.Chain
	if b.onLink() {
		output = r.linkHook()
	} else {
		output = r.hook(outputChain, nftables.ChainHookOutput)
	}
	goDeny := &expr.Verdict{Kind: expr.VerdictGoto, Chain: deny.Name}

	// Known connections go by address: once its process is dead, a socket has no identity.
	for _, m := range r.flows("flows", b.Flows) {
		r.add(output, m, &expr.Counter{}, &expr.Verdict{Kind: expr.VerdictDrop})
	}
	if b.Spare != nil {
		r.spare(output)
	}
	r.add(output, r.sender(b.Who), goDeny)
	if b.Who.All {
		forward := r.hook(forwardChain, nftables.ChainHookForward)
		for _, p := range b.Allow {
			r.accept(forward, peer(p, true)...)
		}
		r.add(forward, nil, goDeny)
	}

	if trial > 0 {
		r.accept(deny, r.trialOver(trial))
	}
	for _, p := range b.Allow {
		r.accept(deny, peer(p, false)...)
	}
	if b.Spare != nil || slices.ContainsFunc(b.Allow, func(p config.Peer) bool { return p.Net.Addr().Is6() }) {
		r.accept(deny, neighbourDiscovery())
	}
	if b.onLink() && len(b.Allow) > 0 {
		r.accept(deny, meta(expr.MetaKeyPROTOCOL, etherType(unix.ETH_P_ARP)...))
	}
	if !b.onLink() {
		r.accept(deny, b.tag().othersCanaries()...)
	}
	r.add(deny, port(unix.IPPROTO_UDP, destinationPort, canaryPort), &expr.Counter{})
	r.add(deny, nil, &expr.Counter{}, &expr.Verdict{Kind: expr.VerdictDrop})
	return r.err
}

// spare puts its rules in the output chain, not in the deny chain:
// a forwarded packet could otherwise borrow a spared port.
func (r *builder) spare(output *nftables.Chain) {
	r.accept(output, lifeSupport()...)
	r.accept(output, r.flows("spared", r.Spare.Flows)...)
	for _, l := range r.Spare.Listeners {
		r.accept(output, replies(l))
	}
	for _, p := range r.Spare.Peers {
		r.accept(output, peer(p, false)...)
	}
	for _, who := range r.Spare.Senders {
		r.accept(output, r.sender(who))
	}
}

// hook adds a base chain that runs before connection tracking and NAT, and so
// sees a packet with the addresses of its socket. Its accept binds no other table.
func (r *builder) hook(name string, at *nftables.ChainHook) *nftables.Chain {
	return r.conn.AddChain(&nftables.Chain{Table: r.table(), Name: r.part(name),
		Type: nftables.ChainTypeFilter, Hooknum: at, Priority: nftables.ChainPriorityRaw})
}

func (r *builder) add(c *nftables.Chain, m match, then ...expr.Any) {
	if r.onLink() {
		m = onLink(m)
	}
	r.conn.AddRule(&nftables.Rule{Table: c.Table, Chain: c, Exprs: slices.Concat(m, then)})
}

func (r *builder) accept(c *nftables.Chain, matches ...match) {
	for _, m := range matches {
		r.add(c, m, &expr.Verdict{Kind: expr.VerdictAccept})
	}
}

func (r *builder) sender(who Identity) match {
	m, err := sender(who)
	r.err = errors.Join(r.err, err)
	return m
}

// flows makes a set for each family that has any, and returns the matches for them.
func (r *builder) flows(name string, flows []incident.Flow) (matches []match) {
	for _, f := range []family{ipv4, ipv6} {
		var elements []nftables.SetElement
		for _, flow := range flows {
			if familyOf(flow.Remote.Addr()).id == f.id && protocols[flow.Proto] != 0 {
				elements = append(elements, nftables.SetElement{Key: flowKey(flow)})
			}
		}
		if len(elements) == 0 {
			continue
		}
		set := &nftables.Set{Table: r.table(), Name: r.part(name + f.name), KeyType: nftables.MustConcatSetType(
			nftables.TypeInetProto, f.datatype, f.datatype, nftables.TypeInetService, nftables.TypeInetService)}
		r.err = errors.Join(r.err, r.conn.AddSet(set, nil))
		// A netlink attribute holds 64 KiB.
		for chunk := range slices.Chunk(elements, 512) {
			r.err = errors.Join(r.err, r.conn.SetAddElements(set, chunk))
		}
		matches = append(matches, f.inFlows(set))
	}
	return matches
}

// trialOver matches every packet once the elements of a set have timed out.
func (r *builder) trialOver(after time.Duration) match {
	set := &nftables.Set{Table: r.table(), Name: r.part(trialSet), KeyType: nftables.TypeNFProto, HasTimeout: true, Timeout: after}
	r.err = errors.Join(r.err, r.conn.AddSet(set, []nftables.SetElement{{Key: []byte{ipv4.id}}, {Key: []byte{ipv6.id}}}))
	return match{&expr.Meta{Key: expr.MetaKeyNFPROTO, Register: 1},
		&expr.Lookup{SourceRegister: 1, SetName: set.Name, SetID: set.ID, Invert: true}}
}
