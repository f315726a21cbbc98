package firewall

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"

	"firebreak/internal/incident"
	"firebreak/providers/internal/netns"
)

// counters are a block's packet counts.
type counters struct{ canary, dropped uint64 }

// absentError says why a block is not in force.
type absentError string

func (e absentError) Error() string { return string(e) }

// Standing implements Reader.
func (Kernel) Standing(_ context.Context, b Block) incident.Standing {
	var seen counters
	err := b.inside(func(conn *nftables.Conn) (err error) {
		if b.onLink() && !b.Who.Link.present() {
			return netns.ErrGone
		}
		seen, err = b.inspect(conn)
		return err
	})
	if absent, ok := errors.AsType[absentError](err); ok {
		return incident.Stands(incident.Absent, "%s", absent)
	}
	switch {
	case errors.Is(err, netns.ErrGone):
		return incident.Stands(incident.Lapsed, "%v", err)
	case err != nil:
		return incident.Stands(incident.Unseen, "%s", incident.Explain(explain("read the firewall", err)))
	}
	return incident.Stands(incident.InForce, "%s has dropped %s", b.title(), incident.Count(int(seen.dropped), "packet"))
}

// inspect reads the block back, and returns an absentError if a rule that drops is missing.
func (b Block) inspect(conn *nftables.Conn) (seen counters, err error) {
	chains, _, err := b.chains(conn)
	if err != nil {
		return seen, err
	}
	if len(chains) == 0 {
		return seen, absentError(b.title() + " does not hold the block")
	}
	ends := map[string][]expr.VerdictKind{}
	for _, c := range chains {
		rules, err := conn.GetRules(c.Table, c)
		if err != nil {
			return seen, err
		}
		for _, rule := range rules {
			packets, verdict := read(rule)
			ends[c.Name] = append(ends[c.Name], verdict)
			if verdict == expr.VerdictDrop {
				seen.dropped += packets
			} else {
				seen.canary += packets
			}
		}
	}
	for _, want := range []struct {
		when    bool
		chain   string
		verdict expr.VerdictKind
	}{
		{true, denyChain, expr.VerdictDrop},
		{len(b.Flows) > 0, outputChain, expr.VerdictDrop},
		{true, outputChain, expr.VerdictGoto},
		{b.Who.All, forwardChain, expr.VerdictGoto},
	} {
		if want.when && !slices.Contains(ends[b.part(want.chain)], want.verdict) {
			return seen, absentError(fmt.Sprintf("chain %s of %s has lost a rule", b.part(want.chain), b.title()))
		}
	}
	if set, err := conn.GetSetByName(b.table(), b.part(trialSet)); err == nil {
		if left, err := conn.GetSetElements(set); err == nil && len(left) == 0 {
			return seen, absentError("nobody confirmed the block in time, so the kernel no longer enforces it")
		}
	}
	return seen, nil
}

func read(rule *nftables.Rule) (packets uint64, verdict expr.VerdictKind) {
	verdict = expr.VerdictContinue
	for _, e := range rule.Exprs {
		switch e := e.(type) {
		case *expr.Counter:
			packets = e.Packets
		case *expr.Verdict:
			verdict = e.Kind
		}
	}
	return packets, verdict
}
