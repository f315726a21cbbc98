package triage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// A helperLook is the look at one container.
type helperLook struct {
	env       *steps.Env
	pod       kube.Ref
	container kube.Container

	helper *podhelper.Helper
	report *podhelper.Report
	// asSuspect says that the far side has been through its capture.
	asSuspect bool
	err       error
}

// take looks, or looks again in the same case. An earlier report outlives a failure.
func (l *helperLook) take(ctx context.Context, suspect bool) {
	report, err := l.helper.Do(ctx, podhelper.Inspect(l.env, l.container.ID, suspect))
	if l.err = err; err != nil {
		return
	}
	if l.report != nil {
		l.report.Close()
	}
	l.report, l.asSuspect = report, suspect || report.Suspect()
}

// adopt takes the report into the case, and fails unless it covers every process.
func (l *helperLook) adopt(target string, suspect bool) (detail string, err error) {
	if l.report == nil {
		return "", l.err
	}
	where := fmt.Sprintf("in the container %s of %s", l.container.Name, l.pod)
	if err := errors.Join(l.err, l.report.Adopt(l.env, target, l.pod.Name+"-"+l.container.Name, where, suspect)); err != nil {
		return "", err
	}
	step, _ := l.report.State.Steps.Get("processes")
	if step.Status != incident.StepDone {
		return "", fmt.Errorf("the look did not finish: %s", step.Detail)
	}
	for _, g := range l.report.State.Gaps {
		// A file of secrets that cannot be read hides no process.
		if g.Step == step.ID && !strings.HasPrefix(g.Source, "the secrets in ") {
			return "", fmt.Errorf("%s: %s", g.Source, g.Cause)
		}
	}
	return step.Detail, nil
}

func (l *helperLook) close(ctx context.Context) {
	if l.report != nil {
		l.report.Close()
	}
	if l.helper != nil {
		_ = l.helper.Close(ctx) // An ephemeral container ends by itself in any case.
	}
}
