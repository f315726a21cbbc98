package firewall

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/nftables"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"firebreak/internal/deadline"
	"firebreak/internal/incident"
	"firebreak/providers/internal/cgroupfs"
	"firebreak/providers/internal/netns"
)

const marks = true

func setMark(_, _ string, c syscall.RawConn) error {
	// Only root may mark, and only root could have made a block.
	return c.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_MARK, mark) })
}

// Kernel is this host's nftables.
type Kernel struct{}

// Usable says why this user cannot make a block, or is nil.
func (Kernel) Usable() error {
	return explain("read the firewall", connect(func(conn *nftables.Conn) error {
		_, err := conn.ListTables()
		return err
	}))
}

// CanMatch implements Reader.
func (Kernel) CanMatch(who Identity) bool {
	if who.Cgroup == "" {
		return true
	}
	if _, err := cgroupID(who.Cgroup); err != nil {
		return false
	}
	// An older kernel rejects the expression, and with it the whole transaction.
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || (major == 5 && minor >= 13)
}

func cgroupID(path string) (uint64, error) {
	dir, err := cgroupfs.Dir(path, false)
	if err != nil {
		return 0, err
	}
	var st unix.Stat_t
	if err := unix.Stat(dir, &st); err != nil {
		return 0, fmt.Errorf("find cgroup %s: %w", path, err)
	}
	return st.Ino, nil
}

// Apply implements Writer.
func (Kernel) Apply(_ context.Context, b Block, trial time.Duration) error {
	return explain("block egress", b.inside(func(conn *nftables.Conn) error {
		if _, err := b.remove(conn); err != nil {
			return err
		}
		if err := b.build(conn, trial); err != nil {
			return err
		}
		return conn.Flush()
	}))
}

// Lift implements Writer.
func (Kernel) Lift(_ context.Context, b Block) error {
	err := b.inside(func(conn *nftables.Conn) error {
		last, err := b.remove(conn)
		if err != nil {
			return err
		}
		if last {
			// Adding it first makes the deletion succeed if it is already gone.
			conn.DelTable(conn.AddTable(b.table()))
		}
		return conn.Flush()
	})
	if errors.Is(err, netns.ErrGone) {
		return nil
	}
	return explain("lift the block", err)
}

func (b Block) table() *nftables.Table {
	if b.onLink() {
		return &nftables.Table{Family: nftables.TableFamilyNetdev, Name: b.Table}
	}
	return &nftables.Table{Family: nftables.TableFamilyINet, Name: b.Table}
}

func (b Block) onLink() bool { return b.Who.Link != Link{} }

// title is the table as nft calls it.
func (b Block) title() string {
	return "table " + map[bool]string{false: "inet ", true: "netdev "}[b.onLink()] + b.Table
}

// part names one of the block's chains or sets.
func (b Block) part(name string) string { return b.Name + "_" + name }

// owns must not take in a block whose name only starts with this one's.
func (b Block) owns(name string) bool {
	part, ok := strings.CutPrefix(name, b.part(""))
	return ok && !strings.Contains(part, "_")
}

// chains returns the block's chains, and how many others its table has.
func (b Block) chains(conn *nftables.Conn) (own []*nftables.Chain, others int, err error) {
	all, err := conn.ListChainsOfTableFamily(b.table().Family)
	for _, c := range all {
		if c.Table.Name == b.Table && b.owns(c.Name) {
			own = append(own, c)
		} else if c.Table.Name == b.Table {
			others++
		}
	}
	return own, others, err
}

// remove queues the deletion of the block, and reports whether that leaves its table empty.
func (b Block) remove(conn *nftables.Conn) (last bool, err error) {
	own, others, err := b.chains(conn)
	if err != nil || len(own)+others == 0 {
		return true, err
	}
	sets, err := conn.GetSets(b.table())
	if err != nil {
		return false, err
	}
	for _, c := range own {
		conn.FlushChain(c)
	}
	for _, c := range own {
		conn.DelChain(c)
	}
	for _, s := range slices.DeleteFunc(sets, func(s *nftables.Set) bool { return !b.owns(s.Name) }) {
		conn.DelSet(s)
	}
	return others == 0, nil
}

func (b Block) inside(f func(*nftables.Conn) error) error {
	return netns.Do(b.NetNS, func() error { return connect(f) })
}

func connect(f func(*nftables.Conn) error) error {
	conn, err := nftables.New(nftables.AsLasting(), nftables.WithSockOptions(func(c *netlink.Conn) error {
		// The whole transaction is one message, and each part of it is acknowledged.
		_, _ = c.SetWriteBuffer(8<<20), c.SetReadBuffer(8<<20)
		return c.SetDeadline(time.Now().Add(3 * deadline.Limit))
	}))
	if err != nil {
		return err
	}
	return errors.Join(f(conn), conn.CloseLasting())
}

func explain(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrPermission):
		return incident.WithHint(fmt.Errorf("cannot %s: this needs CAP_NET_ADMIN", doing),
			"run it with sudo, or see the plan with --dry-run")
	case errors.Is(err, unix.EPROTONOSUPPORT), errors.Is(err, unix.EOPNOTSUPP):
		return incident.WithHint(fmt.Errorf("cannot %s: %w", doing, err),
			"this kernel lacks nftables or a part of it, so block the host at the network instead")
	}
	return fmt.Errorf("cannot %s: %w", doing, err)
}
