package files

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"firebreak/internal/deadline"
)

// Pack implements Reader.
func (*Disk) Pack(ctx context.Context, t Tree, w io.Writer) (Manifest, error) {
	return watched(ctx, "archive", t.Path, func(p pulse) (Manifest, error) { return pack(p, t, pulsedWriter{p, w}) })
}

// Remove implements Writer.
func (*Disk) Remove(ctx context.Context, t Tree, archived Manifest) ([]string, error) {
	return watched(ctx, "remove", t.Path, func(p pulse) ([]string, error) { return remove(p, t, archived) })
}

// Restore implements Writer.
func (*Disk) Restore(ctx context.Context, t Tree, archive io.Reader, kept []string) ([]string, error) {
	all, err := watched(ctx, "restore", t.Path, func(p pulse) ([]string, error) {
		return restore(p, t, pulsedReader{p, archive}, slices.Clone(kept))
	})
	if all == nil {
		all = kept
	}
	return all, err
}

// A pulse is how long work shows that it is not stuck, and learns that it has
// been given up on.
type pulse struct {
	ctx   context.Context
	timer *time.Timer
	// stream is held while the caller's reader or writer is in use.
	stream *sync.Mutex
}

func (p pulse) beat() error {
	p.timer.Reset(deadline.Limit)
	return context.Cause(p.ctx)
}

// watched runs work for as long as its pulse beats. Work that is given up on
// keeps its own descriptors, and stops at its next beat.
func watched[T any](ctx context.Context, op, path string, work func(pulse) (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	p := pulse{ctx, time.AfterFunc(deadline.Limit, func() { cancel(deadline.ErrTimedOut) }), &sync.Mutex{}}
	v, err := deadline.Call(ctx, math.MaxInt64, func() (T, error) { return work(p) })
	p.stream.Lock()
	defer p.stream.Unlock()
	p.timer.Stop()
	cancel(nil)
	return v, failed(op, path, err)
}

func (p pulse) transfer(f func([]byte) (int, error), b []byte) (int, error) {
	p.stream.Lock()
	defer p.stream.Unlock()
	if err := p.beat(); err != nil {
		return 0, err
	}
	return f(b)
}

type pulsedWriter struct {
	pulse
	w io.Writer
}

func (w pulsedWriter) Write(b []byte) (int, error) { return w.transfer(w.w.Write, b) }

type pulsedReader struct {
	pulse
	r io.Reader
}

func (r pulsedReader) Read(b []byte) (int, error) { return r.transfer(r.r.Read, b) }
