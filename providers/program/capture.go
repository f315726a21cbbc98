package program

import (
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

const streamLimit = 1 << 20

// A capture keeps the start of a stream. It reads on for as long as anyone
// writes, so that a daemon which inherited the pipe gets no SIGPIPE from us.
type capture struct {
	input *os.File
	done  chan struct{}

	mu   sync.Mutex
	kept []byte
}

func newCapture() (*capture, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{input: w, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		defer r.Close()
		_, _ = io.Copy(c, r)
	}()
	return c, nil
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(c.kept, p[:min(len(p), streamLimit-len(c.kept))]...)
	return len(p), nil
}

// bytes returns what has been kept, once the stream ends or the time has come.
func (c *capture) bytes(until time.Time) []byte {
	select {
	case <-c.done:
	case <-time.After(time.Until(until)):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.kept)
}
