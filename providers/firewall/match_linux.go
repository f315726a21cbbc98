package firewall

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"firebreak/internal/config"
	"firebreak/internal/incident"
)

// A match is the part of a rule that picks packets.
type match = []expr.Any

// Offsets in a TCP or UDP header.
const sourcePort, destinationPort = 0, 2

var protocols = map[string]byte{"tcp": unix.IPPROTO_TCP, "udp": unix.IPPROTO_UDP}

// A family says where IPv4 or IPv6 keeps its addresses.
type family struct {
	name                      string
	id                        byte
	source, destination, size uint32
	datatype                  nftables.SetDatatype
}

var (
	ipv4 = family{"4", unix.NFPROTO_IPV4, 12, 16, 4, nftables.TypeIPAddr}
	ipv6 = family{"6", unix.NFPROTO_IPV6, 8, 24, 16, nftables.TypeIP6Addr}
)

func familyOf(addr netip.Addr) family {
	if addr.Is4() {
		return ipv4
	}
	return ipv6
}

func equals(data ...byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: data} }

func meta(key expr.MetaKey, value ...byte) match {
	return match{&expr.Meta{Key: key, Register: 1}, equals(value...)}
}

func native32(n uint32) []byte { return binary.NativeEndian.AppendUint32(nil, n) }

func load(base expr.PayloadBase, offset, size, register uint32) expr.Any {
	return &expr.Payload{DestRegister: register, Base: base, Offset: offset, Len: size}
}

func masked(mask []byte) expr.Any {
	return &expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: uint32(len(mask)), Mask: mask, Xor: make([]byte, len(mask))}
}

func port(proto byte, offset uint32, number uint16) match {
	return append(meta(expr.MetaKeyL4PROTO, proto),
		load(expr.PayloadBaseTransportHeader, offset, 2, 1), equals(binary.BigEndian.AppendUint16(nil, number)...))
}

// peer matches packets to a peer or, with from set, those that come from it.
func peer(p config.Peer, from bool) []match {
	f := familyOf(p.Net.Addr())
	address, portAt := f.destination, uint32(destinationPort)
	if from {
		address, portAt = f.source, sourcePort
	}
	m := append(meta(expr.MetaKeyNFPROTO, f.id), load(expr.PayloadBaseNetworkHeader, address, f.size, 1))
	if !p.Net.IsSingleIP() {
		m = append(m, masked(net.CIDRMask(p.Net.Bits(), p.Net.Addr().BitLen())))
	}
	m = append(m, equals(p.Net.Addr().AsSlice()...))
	if p.Port == 0 {
		return []match{m}
	}
	return []match{
		slices.Concat(m, port(unix.IPPROTO_TCP, portAt, p.Port)),
		slices.Concat(m, port(unix.IPPROTO_UDP, portAt, p.Port)),
	}
}

// replies matches what a listener sends back. It needs no connection tracking,
// which would misjudge the connections that are older than it.
func replies(listener incident.Flow) match {
	m := port(protocols[listener.Proto], sourcePort, listener.Local.Port())
	if listener.Proto != "tcp" {
		return m
	}
	const flagsAt, syn, ack = 13, 0x02, 0x10
	return append(m, load(expr.PayloadBaseTransportHeader, flagsAt, 1, 1), masked([]byte{syn | ack}),
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: []byte{syn}})
}

func neighbourDiscovery() match {
	const routerSolicitation, neighbourAdvertisement = 133, 136
	return slices.Concat(meta(expr.MetaKeyNFPROTO, ipv6.id), meta(expr.MetaKeyL4PROTO, unix.IPPROTO_ICMPV6), match{
		load(expr.PayloadBaseTransportHeader, 0, 1, 1),
		&expr.Cmp{Op: expr.CmpOpGte, Register: 1, Data: []byte{routerSolicitation}},
		&expr.Cmp{Op: expr.CmpOpLte, Register: 1, Data: []byte{neighbourAdvertisement}},
	})
}

// lifeSupport is what every host-wide block lets out.
func lifeSupport() []match {
	loopback := make([]byte, unix.IFNAMSIZ)
	copy(loopback, "lo")
	dhcp := func(client, server uint16) match {
		return slices.Concat(port(unix.IPPROTO_UDP, sourcePort, client), port(unix.IPPROTO_UDP, destinationPort, server))
	}
	return []match{
		meta(expr.MetaKeyOIFNAME, loopback...),
		meta(expr.MetaKeyMARK, native32(mark)...),
		dhcp(68, 67), dhcp(546, 547),
		// What IPsec carries has been through the block before it was wrapped.
		meta(expr.MetaKeyL4PROTO, unix.IPPROTO_ESP),
	}
}

func sender(who Identity) (match, error) {
	switch {
	case who.All, who.Link != Link{}:
		return nil, nil
	case who == Identity{}:
		return nil, errors.New("the block names no sender")
	case who.Cgroup != "":
		id, err := cgroupID(who.Cgroup)
		level := uint32(strings.Count(who.Cgroup, "/"))
		return match{&expr.Socket{Key: expr.SocketKeyCgroupv2, Level: level, Register: 1},
			equals(binary.NativeEndian.AppendUint64(nil, id)...)}, err
	}
	return meta(expr.MetaKeySKUID, native32(uint32(who.UID))...), nil
}

// flowKey is a flow as an element of a set. Each field fills whole registers.
func flowKey(f incident.Flow) []byte {
	key := slices.Concat([]byte{protocols[f.Proto], 0, 0, 0}, f.Local.Addr().AsSlice(), f.Remote.Addr().AsSlice())
	key = append(binary.BigEndian.AppendUint16(key, f.Local.Port()), 0, 0)
	return append(binary.BigEndian.AppendUint16(key, f.Remote.Port()), 0, 0)
}

// inFlows matches packets whose flowKey is in set.
func (f family) inFlows(set *nftables.Set) match {
	first, words := uint32(unix.NFT_REG32_00), f.size/4
	return append(meta(expr.MetaKeyNFPROTO, f.id),
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: first},
		load(expr.PayloadBaseNetworkHeader, f.source, f.size, first+1),
		load(expr.PayloadBaseNetworkHeader, f.destination, f.size, first+1+words),
		load(expr.PayloadBaseTransportHeader, sourcePort, 2, first+1+2*words),
		load(expr.PayloadBaseTransportHeader, destinationPort, 2, first+2+2*words),
		&expr.Lookup{SourceRegister: first, SetName: set.Name, SetID: set.ID})
}
