package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"

	gops "github.com/shirou/gopsutil/v3/host"

	"firebreak/internal/deadline"
	"firebreak/internal/incident"
)

// Local is the host that firebreak runs on.
type Local struct {
	identity func() incident.Host
	resolver *net.Resolver
}

// New returns this host. It looks names up with resolver.
func New(resolver *net.Resolver) *Local {
	return &Local{resolver: resolver, identity: sync.OnceValue(func() incident.Host {
		name, _ := os.Hostname()
		// Of gopsutil's host facts, these two run no program on Linux.
		kernel, _ := gops.KernelVersion()
		arch, _ := gops.KernelArch()
		h := incident.Host{Name: name, System: fmt.Sprintf("%s %s %s", runtime.GOOS, kernel, arch)}
		h.Machine, h.Kernel, h.Boot = ids()
		return h
	})}
}

// Identity implements Reader.
func (l *Local) Identity() incident.Host { return l.identity() }

// Resolve implements Reader.
func (l *Local) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, deadline.Limit)
	defer cancel()
	return l.resolver.LookupNetIP(ctx, "ip", name)
}

func shortHash(parts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, parts...)))
}
