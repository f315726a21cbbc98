package tui

import (
	"context"
	"time"

	"firebreak/internal/incident"
)

// A question is one call of a Responder, waiting for its reply.
type question struct {
	// open makes the dialog from the case as it stands when it is asked.
	open func(*incident.State) *dialog
	// reply has room for the one reply, so the app never waits for work.
	reply chan reply
}

type reply struct {
	value string
	given bool
}

// withdrawn says that nobody waits for a question any more.
type withdrawn struct{ *question }

// responder sends its questions down the feed. That never waits, so a deadline
// holds on a stalled terminal, and a question cannot overtake the findings and
// targets that it is about.
type responder struct {
	feed             *incident.Feed
	stopped, drained <-chan struct{}
}

func (r responder) Approve(ctx context.Context, changes []incident.Change) bool {
	return len(changes) > 0 && r.ask(ctx, func(s *incident.State) *dialog { return approvalDialog(s, changes) }).given
}

func (r responder) Answer(ctx context.Context, task incident.Task) (string, bool) {
	got := r.ask(ctx, func(*incident.State) *dialog { return taskDialog(task) })
	return got.value, got.given
}

func (r responder) StillThere(ctx context.Context, change incident.Change, deadline time.Time) bool {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return r.ask(ctx, func(*incident.State) *dialog { return accessDialog(change, deadline) }).given
}

func (r responder) ask(ctx context.Context, open func(*incident.State) *dialog) reply {
	if ctx.Err() != nil {
		return reply{}
	}
	q := &question{open, make(chan reply, 1)}
	r.feed.Publish(incident.Event{Body: q})
	select {
	case got := <-q.reply:
		return got
	case <-ctx.Done():
	case <-r.stopped:
	case <-r.drained:
	}
	r.feed.Publish(incident.Event{Body: withdrawn{q}})
	return reply{}
}
