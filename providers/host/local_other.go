//go:build !linux

package host

import (
	"context"
	"errors"
	"io"

	gops "github.com/shirou/gopsutil/v3/host"

	"firebreak/internal/incident"
)

var errNeedsLinux = errors.New("live response needs Linux")

func ids() (machine, kernel, boot string) {
	id, _ := gops.HostID()
	return shortHash(id), "", ""
}

// Snapshot implements Reader.
func (*Local) Snapshot(context.Context) (*incident.Snapshot, error) { return nil, errNeedsLinux }

// Detail implements Reader.
func (*Local) Detail(context.Context, incident.Pin) (Detail, error) { return Detail{}, errNeedsLinux }

// Open implements Reader.
func (*Local) Open(context.Context, incident.Pin, string) (io.ReadCloser, error) {
	return nil, errNeedsLinux
}

// Still implements Reader.
func (*Local) Still(context.Context, incident.Pin) (bool, error) { return false, errNeedsLinux }

// Freezable implements Reader.
func (*Local) Freezable(Cgroup) bool { return false }

// Signal implements Writer.
func (*Local) Signal(context.Context, incident.Pin, Signal) error { return errNeedsLinux }

// Freeze implements Writer.
func (*Local) Freeze(context.Context, Cgroup) error { return errNeedsLinux }

// Thaw implements Writer.
func (*Local) Thaw(context.Context, Cgroup) error { return errNeedsLinux }

// Destroy implements Writer.
func (*Local) Destroy(context.Context, []*incident.Socket) error { return errNeedsLinux }

// Lock implements Writer.
func (*Local) Lock(context.Context) (func(), error) { return func() {}, nil }

// Lacks says why this user cannot do one of Powers.
func Lacks(Power) error { return errNeedsLinux }
