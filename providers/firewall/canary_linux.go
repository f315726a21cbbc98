package firewall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/google/nftables"
	"golang.org/x/sys/unix"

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
	if len(os.Args) == 1 && os.Args[0] == canaryName {
		_ = json.NewEncoder(os.Stdout).Encode(sendCanaries(true))
		os.Exit(0)
	}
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
		return sendFromCgroup(ctx, b.Who.Cgroup)
	}
	if b.Who.UID != 0 {
		// The owner of a socket is the filesystem uid of the thread that made it.
		own, _ := unix.SetfsuidRetUid(b.Who.UID)
		if now, _ := unix.SetfsuidRetUid(-1); now != b.Who.UID {
			return nil, fmt.Errorf("cannot act as uid %d", b.Who.UID)
		}
		defer unix.Setfsuid(own) //nolint:errcheck // The thread is thrown away.
	}
	return sendCanaries(b.Spare == nil), nil
}

func sendFromCgroup(ctx context.Context, path string) (fates []fate, err error) {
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
	cmd.Args, cmd.Env = []string{canaryName}, []string{}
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

// sendCanaries sends one datagram in each family that can be sent in at all.
// It goes to a multicast group with a hop limit of zero, which passes the
// firewall as a packet on its way out but never leaves the machine.
func sendCanaries(loopbackCounts bool) (fates []fate) {
	links, _ := net.Interfaces()
	for _, f := range []struct {
		name string
		send func(link net.Interface) error
	}{{"IPv4", canary4}, {"IPv6", canary6}} {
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

func canary4(link net.Interface) error {
	to := &unix.SockaddrInet4{Port: canaryPort, Addr: [4]byte{224, 0, 0, 1}}
	return datagram(unix.AF_INET, to, func(fd int) error {
		return errors.Join(unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_MULTICAST_TTL, 0),
			unix.SetsockoptIPMreqn(fd, unix.IPPROTO_IP, unix.IP_MULTICAST_IF, &unix.IPMreqn{Ifindex: int32(link.Index)}))
	})
}

func canary6(link net.Interface) error {
	to := &unix.SockaddrInet6{Port: canaryPort, Addr: [16]byte{0: 0xff, 1: 0x01, 15: 1}, ZoneId: uint32(link.Index)}
	if link.Flags&net.FlagLoopback != 0 {
		to = &unix.SockaddrInet6{Port: canaryPort, Addr: [16]byte{15: 1}}
	}
	return datagram(unix.AF_INET6, to, func(fd int) error {
		return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_HOPS, 0)
	})
}

func datagram(family int, to unix.Sockaddr, prepare func(fd int) error) error {
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return errNoWay
	}
	defer unix.Close(fd)
	if prepare(fd) != nil {
		return errNoWay
	}
	return unix.Sendto(fd, []byte(canaryName), 0, to)
}
