package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// A Peer is an address, a network or a host name, with an optional port.
type Peer struct {
	// Net is invalid while Name is unresolved.
	Net  netip.Prefix
	Name string
	Port uint16
}

// UnmarshalText reads 10.0.0.1, 10.0.0.0/8:443, [fd00::1]:443 or api.example.com:443.
func (p *Peer) UnmarshalText(text []byte) error {
	*p = Peer{}
	host := strings.TrimSpace(string(text))
	if strings.Contains(host, "://") {
		return errors.New("a peer is no URL: write its host and port, as in api.example.com:443")
	}
	if h, port, err := net.SplitHostPort(host); err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return fmt.Errorf("%q is not ADDR[:PORT]: a port is a number from 1 to 65535", text)
		}
		host, p.Port = h, uint16(n)
	}
	host = strings.Trim(host, "[]")
	if addr, err := netip.ParseAddr(host); err == nil {
		addr = addr.Unmap().WithZone("")
		p.Net = netip.PrefixFrom(addr, addr.BitLen())
	} else if prefix, err := netip.ParsePrefix(host); err == nil {
		if p.Net = prefix.Masked(); p.Net.Addr().Is4In6() {
			p.Net = netip.PrefixFrom(p.Net.Addr().Unmap(), p.Net.Bits()-96)
		}
	} else if isHostName(host) {
		p.Name = host
	} else {
		return fmt.Errorf("%q is not an address, a network or a host name", text)
	}
	return nil
}

func isHostName(s string) bool {
	const digits, letters = "0123456789.", "abcdefghijklmnopqrstuvwxyz-_"
	s = strings.ToLower(s)
	return strings.Trim(s, digits) != "" && strings.Trim(s, digits+letters) == ""
}

// MarshalText writes what UnmarshalText reads.
func (p Peer) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p Peer) String() string {
	host := p.Name
	if p.Net.IsSingleIP() {
		host = p.Net.Addr().String()
	} else if p.Net.IsValid() {
		host = p.Net.String()
	}
	if p.Port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(p.Port)))
}

// Covers reports whether a resolved peer includes this address and port.
func (p Peer) Covers(remote netip.AddrPort) bool {
	return p.Net.Contains(remote.Addr().Unmap().WithZone("")) && (p.Port == 0 || p.Port == remote.Port())
}
