package contain

import (
	"cmp"
	"fmt"
	"slices"

	"firebreak/internal/incident"
)

// helperJudge proves the block by the far side's canary, unless another of its changes fell short.
func helperJudge(far *incident.State, node string, captured bool) (proved bool, detail string) {
	proved, detail = helperCanary(far)
	if !proved {
		detail = "the block is not proved: " + detail
	}
	detail = fmt.Sprintf("on the node %s, %s", node, detail)
	for _, id := range []string{"processes", "freeze", "sockets", "capture"} {
		step, _ := far.Steps.Get(id)
		switch {
		case step.Status == incident.StepProved && id == "freeze":
			detail += "; " + step.Detail
		case step.Status == incident.StepFailed, step.Status == incident.StepUnproved, step.Status == incident.StepWaiting:
			detail += fmt.Sprintf("; %s is %s: %s", id, step.Status, step.Detail)
			// A failed capture holds back only the delete.
			proved = proved && id == "capture"
		}
	}
	if !captured {
		detail += "; not all of its executables and state were captured"
	}
	return proved, detail
}

// helperCanary allows for a pod of several containers. Each has a block of the
// same network namespace, and only the first of those ever meets the canary.
func helperCanary(far *incident.State) (proved bool, detail string) {
	egress, _ := far.Steps.Get("egress")
	if egress.Status != incident.StepUnproved {
		return egress.Status == incident.StepProved, cmp.Or(egress.Detail, "the helper did not come to it")
	}
	blocks := far.Changes.Where(func(r incident.Record) bool { return r.Step == egress.ID })
	for _, r := range blocks {
		own, err := blockOf(r.Change)
		i := slices.IndexFunc(blocks, func(other incident.Record) bool {
			b, _ := blockOf(other.Change)
			whole := b.Who.All || (b.Who == own.Who && b.Who.Link.Index != 0)
			return other.Proof.Proved && (other.ID == r.ID || (whole && b.NetNS == own.NetNS))
		})
		if err != nil || !r.Applied || own.Doubt != "" || i < 0 {
			return false, egress.Detail
		}
		proved, detail = true, blocks[i].Proof.Detail
	}
	return proved, cmp.Or(detail, egress.Detail)
}
