package host

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"firebreak/internal/deadline"
	"firebreak/internal/incident"
	"firebreak/internal/procfs"
)

// readSockets reads each namespace's tables through one of its processes.
func readSockets(ctx context.Context, s *incident.Snapshot) {
	failed := map[uint64]error{}
	for _, p := range s.Processes {
		if err, tried := failed[p.NetNS]; p.NetNS == 0 || (tried && !errors.Is(err, ErrGone)) {
			continue
		}
		sockets, err := deadline.Call(ctx, deadline.Limit, func() ([]*incident.Socket, error) { return readTables(p) })
		if failed[p.NetNS] = err; err == nil {
			s.Sockets = append(s.Sockets, sockets...)
		} else if !errors.Is(err, ErrGone) {
			s.Gaps = append(s.Gaps, incident.Gap{Source: fmt.Sprintf("the sockets of network namespace %d", p.NetNS), Cause: err.Error()})
		}
	}
}

func readTables(p *incident.Process) (all []*incident.Socket, err error) {
	dir, _, err := openProcess(p.PID)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6", "raw", "raw6"} {
		fd, err := unix.Openat(int(dir), "net/"+table, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if errors.Is(gone(err), ErrGone) {
			continue // No IPv6 here, or the process has ended, which is checked below.
		}
		if err != nil {
			return nil, err
		}
		file := os.NewFile(uintptr(fd), table)
		sockets, err := procfs.ParseSockets(file, table[:3], p.NetNS)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("read the %s table: %w", table, err)
		}
		all = append(all, sockets...)
	}
	if ns, _ := dir.link("ns/net"); procfs.Inode(ns, "net") != p.NetNS {
		return nil, ErrGone
	}
	return all, nil
}
