package imagetest

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"firebreak/internal/jail"
	"firebreak/internal/testbox"
)

// The cable between the box and the outside.
const (
	BoxIP     = "198.51.100.1"
	OutsideIP = "198.51.100.2"
)

// quiet is twenty of the intruder's beats.
const quiet = 2 * time.Second

// A Listener counts the bytes that reach it from each address. It has a network
// namespace of its own, so that the box has to forward a container's packets.
type Listener struct {
	// Addr is the value for COMPROMISE.
	Addr string
	// Net is the outside, for a test that dials in or serves something more.
	Net *jail.Net

	mu    sync.Mutex
	bytes map[string]int
}

// Listen makes the outside. A box has room for one.
func Listen(t *testing.T) *Listener {
	t.Helper()
	testbox.RequireDaemons(t)
	box, err := jail.ThisNet()
	testbox.Must(t, err)
	l := &Listener{Addr: OutsideIP + ":4444", bytes: map[string]int{}}
	l.Net, err = jail.NewNet()
	testbox.Must(t, err)
	testbox.Must(t, box.Cable(l.Net, "outside", []string{BoxIP + "/24"}, []string{OutsideIP + "/24"}))
	testbox.Must(t, os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
	var socket net.Listener
	testbox.Must(t, l.Net.Do(func() (err error) {
		if _, err = testbox.Output(exec.Command("ip", "route", "add", "default", "via", BoxIP)); err == nil {
			socket, err = net.Listen("tcp4", l.Addr)
		}
		return err
	}))
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			go l.count(conn)
		}
	}()
	return l
}

func (l *Listener) count(conn net.Conn) {
	defer conn.Close()
	ip, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	buf := make([]byte, 4096)
	for {
		n, err := conn.Read(buf)
		l.mu.Lock()
		l.bytes[ip] += n
		l.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// Bytes returns how many have come from ip so far.
func (l *Listener) Bytes(ip string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.bytes[ip]
}

// Flowing waits until more comes from ip, twice, since once may be a last packet on its way.
func (l *Listener) Flowing(t *testing.T, ip string) {
	t.Helper()
	for range 2 {
		before := l.Bytes(ip)
		testbox.Eventually(t, "bytes flow from "+ip, func() bool { return l.Bytes(ip) > before })
	}
}

// Silent waits until nothing has come from ip for two seconds. It fails if
// nothing ever did, which a wrong address would otherwise pass for.
func (l *Listener) Silent(t *testing.T, ip string) {
	t.Helper()
	last, since := l.Bytes(ip), time.Now()
	if last == 0 {
		t.Fatalf("%q never sent anything, so its silence shows nothing", ip)
	}
	testbox.Eventually(t, ip+" falls silent", func() bool {
		if now := l.Bytes(ip); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > quiet
	})
}
