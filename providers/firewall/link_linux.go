package firewall

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"firebreak/providers/internal/netns"
)

// Links implements Reader.
func (Kernel) Links(_ context.Context, inode uint64) (links []Link, err error) {
	var inside []netlink.Link
	var file *os.File
	err = netns.Do(inode, func() (err error) {
		if inside, err = netlink.LinkList(); err == nil {
			file, err = os.Open("/proc/thread-self/ns/net")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	ours, err1 := netlink.LinkList()
	id, err2 := netlink.GetNetNsIdByFd(int(file.Fd()))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	for _, link := range inside {
		end := link.Attrs()
		i := slices.IndexFunc(ours, func(l netlink.Link) bool {
			return l.Type() == "veth" && id >= 0 && l.Attrs().NetNsID == id && l.Attrs().ParentIndex == end.Index
		})
		switch tunnel := end.ParentIndex == 0 && end.Flags&net.FlagUp == 0; {
		case i >= 0:
			links = append(links, Link{Name: ours[i].Attrs().Name, Index: ours[i].Attrs().Index, From: inode, Peer: end.Index})
		case end.Flags&net.FlagLoopback == 0 && !tunnel:
			err = fmt.Errorf("its interface %s does not end on this host", end.Name)
		}
	}
	return links, err
}

// present reports whether the link's name still belongs to the same interface.
func (l Link) present() bool {
	link, err := net.InterfaceByName(l.Name)
	return err == nil && link.Index == l.Index
}

func etherType(kind uint16) []byte { return binary.BigEndian.AppendUint16(nil, kind) }

// onLink rewrites a match for a chain that sees frames, where a packet's family is its EtherType.
func onLink(m match) match {
	m = slices.Clone(m)
	for i, e := range m {
		if key, ok := e.(*expr.Meta); ok && key.Key == expr.MetaKeyNFPROTO {
			kind := map[byte]uint16{ipv4.id: unix.ETH_P_IP, ipv6.id: unix.ETH_P_IPV6}[m[i+1].(*expr.Cmp).Data[0]]
			copy(m[i:], meta(expr.MetaKeyPROTOCOL, etherType(kind)...))
		}
	}
	return m
}

func (r *builder) linkHook() *nftables.Chain {
	return r.conn.AddChain(&nftables.Chain{Table: r.table(), Name: r.part(outputChain), Device: r.Who.Link.Name,
		Type: nftables.ChainTypeFilter, Hooknum: nftables.ChainHookIngress, Priority: nftables.ChainPriorityFirst})
}

// sendFrame sends the canary from the link's far end through a packet socket,
// which no rule over there can stop. It is addressed to the sender itself, so
// nothing passes it on even if the block has failed.
func (l Link) sendFrame() ([]fate, error) {
	return []fate{{"a packet socket", true}}, netns.Do(l.From, func() error {
		end, err := net.InterfaceByIndex(l.Peer)
		if err != nil {
			return err
		}
		const headers = 28
		packet := []byte{0x45, 0, 0, headers, 0, 0, 0, 0, 0, unix.IPPROTO_UDP, 0, 0, 0, 0, 0, 0, 224, 0, 0, 1,
			0, canaryPort, 0, canaryPort, 0, 8, 0, 0}
		to := &unix.SockaddrLinklayer{Ifindex: end.Index, Protocol: binary.NativeEndian.Uint16(etherType(unix.ETH_P_IP)), Halen: 6}
		copy(to.Addr[:], end.HardwareAddr)
		fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		return errors.Join(unix.Sendto(fd, packet, 0, to), unix.Close(fd))
	})
}
