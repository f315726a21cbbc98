package incident

import "sync"

// A Feed carries redacted events from the runner to one reader. Publishing
// never waits, so a stalled reader holds up nothing.
type Feed struct {
	mu     sync.Mutex
	ready  *sync.Cond
	queue  []Event
	closed bool
}

// NewFeed returns an empty feed.
func NewFeed() *Feed {
	f := &Feed{}
	f.ready = sync.NewCond(&f.mu)
	return f
}

// Publish queues an event.
func (f *Feed) Publish(e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = append(f.queue, e)
	f.ready.Signal()
}

// Close says that no more events will come.
func (f *Feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.ready.Broadcast()
}

// Next waits for events and takes all that are queued. It returns nil once the
// feed is closed and empty.
func (f *Feed) Next() []Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.queue) == 0 && !f.closed {
		f.ready.Wait()
	}
	batch := f.queue
	f.queue = nil
	return batch
}
