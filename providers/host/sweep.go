package host

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"firebreak/internal/incident"
)

type row struct {
	pid     int
	process *incident.Process
	err     error
}

// sweep reads every PID on a few workers. When nothing has finished for as
// long as patience, those under way are given up as stuck and new workers go on.
func sweep(ctx context.Context, pids []int, workers int, patience time.Duration,
	read func(int) (*incident.Process, error)) (rows []row, stuck []int) {
	var next atomic.Int64
	results := make(chan row, len(pids))
	one := func(pid int) (r row) {
		defer func() {
			if p := recover(); p != nil {
				r = row{pid: pid, err: fmt.Errorf("internal error: %v", p)}
			}
		}()
		p, err := read(pid)
		return row{pid, p, err}
	}
	hire := func() {
		for range workers {
			go func() {
				for i := int(next.Add(1)) - 1; i < len(pids); i = int(next.Add(1)) - 1 {
					results <- one(pids[i])
				}
			}()
		}
	}
	hire()
	done := make(map[int]bool, len(pids))
	watch := time.NewTicker(patience)
	defer watch.Stop()
	for before := 0; len(rows) < len(pids) && ctx.Err() == nil; {
		select {
		case r := <-results:
			rows, done[r.pid] = append(rows, r), true
		case <-ctx.Done():
		case <-watch.C:
			if len(rows) > before || len(results) > 0 {
				before = len(rows)
				continue
			}
			if int(next.Load()) >= len(pids) {
				return rows, slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return done[pid] })
			}
			hire()
		}
	}
	return rows, nil
}
