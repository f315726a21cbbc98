package host

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"
	"unsafe"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"firebreak/internal/deadline"
	"firebreak/internal/incident"
	"firebreak/providers/internal/netns"
)

// Sizes and offsets in struct inet_diag_req_v2 and struct inet_diag_msg.
const (
	diagRequestSize, diagRequestID        = 56, 8
	diagReplySize, diagReplyID, diagInode = 72, 4, 68
	diagIDSize                            = 48
)

// Destroy implements Writer.
func (*Local) Destroy(_ context.Context, sockets []*incident.Socket) (failures error) {
	byNamespace := map[uint64][]*incident.Socket{}
	for _, k := range sockets {
		byNamespace[k.NetNS] = append(byNamespace[k.NetNS], k)
	}
	for _, inode := range slices.Sorted(maps.Keys(byNamespace)) {
		err := netns.Do(inode, func() error { return destroy(byNamespace[inode]) })
		if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENOENT) {
			// The kernel was built without CONFIG_INET_DIAG_DESTROY.
			err = disconnect(byNamespace[inode])
		}
		if !errors.Is(err, netns.ErrGone) {
			failures = errors.Join(failures, err)
		}
	}
	return needsRoot(failures)
}

// destroy asks sock_diag for the namespace's sockets, and aborts the wanted
// ones by their cookies, so that a newer socket on the same ports is left alone.
func destroy(wanted []*incident.Socket) error {
	conn, err := netlink.Dial(unix.NETLINK_SOCK_DIAG, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(deadline.Limit)); err != nil {
		return err
	}
	inodes := map[incident.Flow]uint64{}
	for _, k := range wanted {
		inodes[k.Flow] = k.Inode
	}
	for name, proto := range map[string]byte{"tcp": unix.IPPROTO_TCP, "udp": unix.IPPROTO_UDP} {
		if !slices.ContainsFunc(wanted, func(k *incident.Socket) bool { return k.Proto == name }) {
			continue
		}
		for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
			replies, err := conn.Execute(diagRequest(unix.SOCK_DIAG_BY_FAMILY, netlink.Dump, family, proto, nil))
			if err != nil {
				return fmt.Errorf("list %s sockets: %w", name, err)
			}
			for _, m := range replies {
				if len(m.Data) < diagReplySize {
					continue
				}
				id, inode := m.Data[diagReplyID:][:diagIDSize], binary.NativeEndian.Uint32(m.Data[diagInode:])
				flow := diagFlow(name, family, id)
				if want, ok := inodes[flow]; !ok || (inode != 0 && uint32(want) != inode) {
					continue
				}
				_, err := conn.Execute(diagRequest(unix.SOCK_DESTROY, netlink.Acknowledge, family, proto, id))
				if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ESTALE) {
					return fmt.Errorf("destroy %s: %w", flow, err)
				}
			}
		}
	}
	return nil
}

func diagRequest(kind netlink.HeaderType, flags netlink.HeaderFlags, family, proto byte, id []byte) netlink.Message {
	data := make([]byte, diagRequestSize)
	copy(data, []byte{family, proto, 0, 0, 0xff, 0xff, 0xff, 0xff})
	copy(data[diagRequestID:], id)
	return netlink.Message{Header: netlink.Header{Type: kind, Flags: netlink.Request | flags}, Data: data}
}

func diagFlow(proto string, family byte, id []byte) incident.Flow {
	end := func(port, addr int) netip.AddrPort {
		ip := netip.AddrFrom16([16]byte(id[addr:])).Unmap()
		if family == unix.AF_INET {
			ip = netip.AddrFrom4([4]byte(id[addr:]))
		}
		return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(id[port:]))
	}
	flow := incident.Flow{Proto: proto, Local: end(0, 4)}
	if remote := end(2, 20); !remote.Addr().IsUnspecified() {
		flow.Remote = remote
	}
	return flow
}

// disconnect borrows each socket from its owner and dissolves its connection,
// which also empties its send queue. It cannot reach a socket with no owner.
func disconnect(sockets []*incident.Socket) (failures error) {
	for _, k := range sockets {
		err := errors.New("it has no owner, and this kernel cannot destroy sockets")
		for _, pid := range k.Owners {
			if err = disconnectThrough(pid, k.Inode); err == nil {
				break
			}
		}
		if err != nil && !errors.Is(err, ErrGone) {
			failures = errors.Join(failures, fmt.Errorf("destroy %s: %w", k.Flow, err))
		}
	}
	return failures
}

func disconnectThrough(pid int, inode uint64) error {
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return gone(err)
	}
	defer unix.Close(pidfd)
	p, err := reader{}.process(pid)
	if err != nil {
		return err
	}
	for theirs, held := range p.Sockets {
		if held != inode {
			continue
		}
		fd, err := unix.PidfdGetfd(pidfd, theirs, 0)
		if err != nil {
			return gone(err)
		}
		defer unix.Close(fd)
		var st unix.Stat_t
		if unix.Fstat(fd, &st) != nil || st.Ino != inode {
			break
		}
		nowhere := unix.RawSockaddr{Family: unix.AF_UNSPEC}
		if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&nowhere)), unsafe.Sizeof(nowhere)); errno != 0 {
			return errno
		}
		return nil
	}
	return ErrGone
}
