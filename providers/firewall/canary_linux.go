package firewall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"firebreak/internal/config"
	"firebreak/internal/deadline"
	"firebreak/internal/incident"
	"firebreak/providers/internal/cgroupfs"
)

const (
	// canaryPort is the discard service's.
	canaryPort = 9
	// canaryName is the argv[0] under which firebreak only sends the canary.
	canaryName = "firebreak-canary"
)

// A socket belongs to the cgroup of the process that made it, so a canary for
// a cgroup takes a process of its own.
func init() {
	if len(os.Args) == 2 && os.Args[0] == canaryName {
		_ = json.NewEncoder(os.Stdout).Encode(tag(os.Args[1]).send(true))
		os.Exit(0)
	}
}

// A tag is a canary's payload, and says which block it is for. Blocks can
// overlap, so each lets the others' canaries by, to be dropped by their own.
type tag string

func (b Block) tag() tag { return tag(fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(b.Table+b.Name)))) }

// The canary's destinations, none of which is beyond this machine.
var (
	allHosts4 = netip.MustParseAddr("224.0.0.1")
	thisLink6 = netip.MustParseAddr("ff01::1")
)

// othersCanaries matches what another block's proof sends, and nothing that could leave.
func (t tag) othersCanaries() (matches []match) {
	const payloadAt, ttlAt = 8, 8
	for _, addr := range []netip.Addr{allHosts4, thisLink6, netip.IPv6Loopback()} {
		m := peer(config.Peer{Net: netip.PrefixFrom(addr, addr.BitLen())}, false)[0]
		if addr.Is4() {
			m = append(m, load(expr.PayloadBaseNetworkHeader, ttlAt, 1, 1), equals(0))
		}
		matches = append(matches, slices.Concat(m, port(unix.IPPROTO_UDP, destinationPort, canaryPort), match{
			load(expr.PayloadBaseTransportHeader, payloadAt, uint32(len(t)), 1), &expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: []byte(t)}}))
	}
	return matches
}

// Canary implements Reader.
func (Kernel) Canary(ctx context.Context, b Block) incident.Proof {
	var before, after counters
	var fates []fate
	err := b.inside(func(conn *nftables.Conn) (err error) {
		if before, err = b.inspect(conn); err != nil {
			return err
		}
		if fates, err = b.sendAs(ctx); err != nil {
			return err
		}
		after, err = b.inspect(conn)
		return err
	})
	if err != nil {
		return incident.Unproved("no canary could be sent: %s", incident.Explain(err))
	}
	var families []string
	for _, f := range fates {
		if !f.Dropped {
			return incident.Unproved("the %s canary was not dropped", f.Family)
		}
		families = append(families, f.Family)
	}
	switch n := uint64(len(fates)); {
	case n == 0:
		return incident.Unproved("there is no interface to send a canary on")
	case after.canary-before.canary < n || after.dropped-before.dropped < n:
		return incident.Unproved("the canary was dropped, but not by this block")
	}
	return incident.Proved("a canary sent as the blocked identity over %s was dropped, and the block's counter rose by %d",
		strings.Join(families, " and "), after.canary-before.canary)
}

// sendAs runs on a spare thread inside the block's namespace.
func (b Block) sendAs(ctx context.Context) ([]fate, error) {
	if b.onLink() {
		return b.Who.Link.sendFrame()
	}
	if b.Who.Cgroup != "" {
		return b.tag().sendFromCgroup(ctx, b.Who.Cgroup)
	}
	if b.Who.UID != 0 {
		// The owner of a socket is the filesystem uid of the thread that made it.
		own, _ := unix.SetfsuidRetUid(b.Who.UID)
		if now, _ := unix.SetfsuidRetUid(-1); now != b.Who.UID {
			return nil, fmt.Errorf("cannot act as uid %d", b.Who.UID)
		}
		defer unix.Setfsuid(own) //nolint:errcheck // The thread is thrown away.
	}
	return b.tag().send(b.Spare == nil), nil
}

func (t tag) sendFromCgroup(ctx context.Context, path string) (fates []fate, err error) {
	dir, err := cgroupfs.Dir(path, false)
	if err != nil {
		return nil, err
	}
	if cgroupfs.Frozen(dir) {
		return nil, fmt.Errorf("cgroup %s is frozen as a whole", path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	ctx, cancel := context.WithTimeout(ctx, deadline.Limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Env = []string{canaryName, string(t)}, []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(folder.Fd()), Setsid: true}
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("join cgroup %s: %w", path, err)
	}
	return fates, json.Unmarshal(out, &fates)
}

// A fate is what became of one canary.
type fate struct {
	Family  string
	Dropped bool
}

// send sends one datagram in each family that can be sent in at all.
// It goes to a multicast group with a hop limit of zero, which passes the
// firewall as a packet on its way out but never leaves the machine.
func (t tag) send(loopbackCounts bool) (fates []fate) {
	links, _ := net.Interfaces()
	for _, f := range []struct {
		name string
		send func(link net.Interface) error
	}{{"IPv4", t.send4}, {"IPv6", t.send6}} {
		for _, loopback := range []bool{false, true} {
			if err := sendOnAny(links, loopback, f.send); (!loopback || loopbackCounts) && !errors.Is(err, errNoWay) {
				fates = append(fates, fate{f.name, err != nil})
				break
			}
		}
	}
	return fates
}

var errNoWay = errors.New("no interface takes the canary")

// sendOnAny returns nil if the canary was let out and EPERM if it was dropped.
func sendOnAny(links []net.Interface, loopback bool, send func(net.Interface) error) error {
	for _, link := range links {
		if link.Flags&net.FlagUp == 0 || (link.Flags&net.FlagLoopback != 0) != loopback {
			continue
		}
		if err := send(link); err == nil || errors.Is(err, unix.EPERM) {
			return err
		}
	}
	return errNoWay
}

func (t tag) send4(link net.Interface) error {
	to := &unix.SockaddrInet4{Port: canaryPort, Addr: allHosts4.As4()}
	return t.datagram(unix.AF_INET, to, func(fd int) error {
		return errors.Join(unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_MULTICAST_TTL, 0),
			unix.SetsockoptIPMreqn(fd, unix.IPPROTO_IP, unix.IP_MULTICAST_IF, &unix.IPMreqn{Ifindex: int32(link.Index)}))
	})
}

func (t tag) send6(link net.Interface) error {
	to := &unix.SockaddrInet6{Port: canaryPort, Addr: thisLink6.As16(), ZoneId: uint32(link.Index)}
	if link.Flags&net.FlagLoopback != 0 {
		to = &unix.SockaddrInet6{Port: canaryPort, Addr: netip.IPv6Loopback().As16()}
	}
	return t.datagram(unix.AF_INET6, to, func(fd int) error {
		return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_HOPS, 0)
	})
}

func (t tag) datagram(family int, to unix.Sockaddr, prepare func(fd int) error) error {
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return errNoWay
	}
	defer unix.Close(fd)
	if prepare(fd) != nil {
		return errNoWay
	}
	return unix.Sendto(fd, []byte(t), 0, to)
}
