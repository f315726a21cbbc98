package firewall

import (
	"context"
	"net"
	"os"
	"strings"
	"time"
)

// mark is on firebreak's own sockets, and a host-wide block lets it out. It
// avoids the bits that Kubernetes and its network plugins use.
const mark = 0x1066

// Dial connects with firebreak's mark, name look-ups included.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	d := net.Dialer{Timeout: 10 * time.Second, Control: setMark, Resolver: Resolver()}
	return d.DialContext(ctx, network, address)
}

// Resolver looks names up with firebreak's mark.
func Resolver() *net.Resolver {
	if !marks {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, server string) (net.Conn, error) {
		d := net.Dialer{Control: setMark}
		return d.DialContext(ctx, network, pastStub(server, "/run/systemd/resolve/resolv.conf"))
	}}
}

// pastStub goes round systemd-resolved, whose own queries a host-wide block drops.
func pastStub(server, upstreams string) string {
	if server != "127.0.0.53:53" {
		return server
	}
	data, _ := os.ReadFile(upstreams)
	for line := range strings.Lines(string(data)) {
		if f := strings.Fields(line); len(f) >= 2 && f[0] == "nameserver" {
			return net.JoinHostPort(f[1], "53")
		}
	}
	return server
}
