// Package podlook looks into a pod with nothing but exec and the pod's own
// shell. Every answer is the suspect's word, and is bounded in time and size.
package podlook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

var (
	// ErrNoShell says that a container has no sh to run.
	ErrNoShell = errors.New("its image has no shell")
	// ErrTooLong says that an answer was cut at its limit.
	ErrTooLong = errors.New("it is longer than the limit")

	errSlow = errors.New("it did not answer in time")
)

const (
	quickLimit = 20 * time.Second
	maxStderr  = 512
	// preamble keeps the image's settings from changing what the tools print.
	preamble = "PATH=/usr/bin:/bin:/usr/sbin:/sbin:$PATH LC_ALL=C QUOTING_STYLE=literal; export PATH LC_ALL QUOTING_STYLE\n"
)

// Targets returns the case's pods that have not been seen to end.
func Targets(env *steps.Env) []incident.Target {
	return env.Case.Targets.Where(func(t incident.Target) bool { return t.Whole && t.Pod.UID != "" && !t.Gone })
}

// A Shell runs fixed scripts in one container, until its context ends.
type Shell struct {
	ctx       context.Context
	pods      kube.Pods
	ref       kube.Ref
	container string
	// stalled is set once a script has hung, so that a frozen container costs one wait.
	stalled bool
	listed  map[string]listing
}

// NewShell returns the shell of a container.
func NewShell(ctx context.Context, pods kube.Pods, ref kube.Ref, container string) *Shell {
	return &Shell{ctx: ctx, pods: pods, ref: ref, container: container, listed: map[string]listing{}}
}

// An exitError is a script's own failure.
type exitError struct {
	code int
	said string
}

func (e exitError) Error() string { return fmt.Sprintf("its shell exited with %d: %s", e.code, e.said) }

// run passes arg as $1, and never as a part of the script.
func (s *Shell) run(script, arg string, w io.Writer, limit int64, wait time.Duration) error {
	if s.stalled || s.ctx.Err() != nil {
		return errSlow
	}
	ctx, cancel := context.WithTimeout(s.ctx, wait)
	defer cancel()
	var said bytes.Buffer
	stdout, stderr := &gate{w: w, left: limit, full: cancel}, &gate{w: &said, left: maxStderr, full: func() {}}
	code, err := s.pods.Exec(ctx, s.ref, kube.Command{Container: s.container,
		Args: []string{"sh", "-c", preamble + script, "sh", arg}, Stdout: stdout, Stderr: stderr})
	_ = stderr.close()
	switch cut := stdout.close(); {
	case cut != nil:
		return cut
	case err != nil && ctx.Err() != nil:
		s.stalled = true
		return errSlow
	case err != nil && strings.Contains(err.Error(), "executable file"), err == nil && code != 0 && strings.Contains(said.String(), "executable file"):
		return ErrNoShell
	case err == nil && code != 0:
		// Only whole lines, since half a secret would not be redacted.
		return exitError{code, strings.TrimSpace(said.String()[:strings.LastIndexByte(said.String(), '\n')+1])}
	}
	return err
}

// A gate passes on a bounded number of bytes, and none once it is closed: an
// exec that was given up on may still be writing.
type gate struct {
	mu     sync.Mutex
	w      io.Writer
	left   int64
	full   func()
	err    error
	closed bool
}

func (g *gate) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed || g.err != nil {
		return len(p), nil
	}
	n := min(int64(len(p)), g.left)
	if _, g.err = g.w.Write(p[:n]); g.err == nil && n < int64(len(p)) {
		g.err = ErrTooLong
	}
	if g.left -= n; g.err != nil {
		g.full()
	}
	return len(p), nil
}

func (g *gate) close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	return g.err
}
