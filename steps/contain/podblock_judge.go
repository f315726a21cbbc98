package contain

import (
	"cmp"
	"fmt"

	"firebreak/internal/incident"
)

// helperJudge proves the block by the far side's canary, unless another of its changes fell short.
func helperJudge(far *incident.State, node string, captured bool) (proved bool, detail string) {
	egress, _ := far.Steps.Get("egress")
	proved, detail = egress.Status == incident.StepProved, cmp.Or(egress.Detail, "the helper did not come to it")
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
