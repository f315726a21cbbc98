package host

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"firebreak/internal/incident"
)

const (
	// lockPath is where only root may write, so that no workload can hold the lock against us.
	lockPath = "/run/firebreak.lock"
	lockWait = time.Minute
)

// Lock implements Writer.
func (*Local) Lock(ctx context.Context) (func(), error) {
	file, err := os.OpenFile(lockPath, os.O_CREATE|os.O_RDWR|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		// Without root, or with /run full or read-only, containing matters more than taking turns.
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			_ = file.Close()
			return nil, incident.WithHint(errors.New("another firebreak is changing this host and holds "+lockPath),
				"let it finish, or end it, and resume")
		case <-time.After(20 * time.Millisecond):
		}
	}
	return func() { _ = file.Close() }, nil
}
