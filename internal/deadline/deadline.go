// Package deadline bounds calls that the kernel may never return from, such as
// reads of /proc, FUSE and NFS. A call that hangs is left behind on its thread.
package deadline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Limit is how long one such call may take.
const Limit = 10 * time.Second

// ErrTimedOut says that a call was given up on.
var ErrTimedOut = errors.New("the read timed out")

// Call returns what f returns, unless that takes longer than limit or ctx ends.
// A result that comes too late is closed if it can be.
func Call[T any](ctx context.Context, limit time.Duration, f func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, ErrTimedOut)
	defer cancel()
	done := make(chan result)
	go func() {
		var r result
		defer func() {
			if p := recover(); p != nil {
				r.err = fmt.Errorf("internal error: %v", p)
			}
			select {
			case done <- r:
			case <-ctx.Done():
				if c, ok := any(r.value).(io.Closer); ok && r.err == nil {
					_ = c.Close()
				}
			}
		}()
		r.value, r.err = f()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// Reader gives each Read of r the deadline Limit.
func Reader(ctx context.Context, r io.ReadCloser) io.ReadCloser { return &reader{ctx: ctx, r: r} }

type reader struct {
	ctx context.Context
	r   io.ReadCloser
	// A late read lands in own, never in a buffer that the caller has back.
	own   []byte
	stuck error
}

func (d *reader) Read(p []byte) (int, error) {
	if d.stuck != nil {
		return 0, d.stuck
	}
	if cap(d.own) < len(p) {
		d.own = make([]byte, len(p))
	}
	own := d.own[:len(p)]
	n, err := Call(d.ctx, Limit, func() (int, error) { return d.r.Read(own) })
	if errors.Is(err, ErrTimedOut) || d.ctx.Err() != nil {
		d.stuck = err
	}
	return copy(p, own[:n]), err
}

func (d *reader) Close() error {
	_, err := Call(context.WithoutCancel(d.ctx), time.Second, func() (struct{}, error) { return struct{}{}, d.r.Close() })
	return err
}
