package firewall

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"firebreak/internal/config"
	"firebreak/internal/incident"
	"firebreak/internal/jail"
	"firebreak/internal/testbox"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cabled gives the box a link, and returns a host-wide block for it.
func cabled(t *testing.T) Block {
	here, err := jail.ThisNet()
	must(t, err)
	outside, err := jail.NewNet()
	must(t, err)
	t.Cleanup(func() { _ = outside.Do(func() error { return nil }) })
	must(t, here.Cable(outside, "eth0", []string{"198.51.100.2/24", "2001:db8::2/64"}, []string{"198.51.100.1/24"}))
	var st syscall.Stat_t
	must(t, syscall.Stat("/proc/self/ns/net", &st))
	return Block{Table: "firebreak_test", Name: "egress_1", NetNS: st.Ino, Who: Identity{All: true}, Spare: &Spare{}}
}

func nft(t *testing.T, command string) string {
	t.Helper()
	out, err := exec.Command("nft", command).CombinedOutput()
	if err != nil {
		t.Fatalf("nft %s: %s", command, out)
	}
	return string(out)
}

func dropped(t *testing.T, to string) bool {
	t.Helper()
	conn, err := net.Dial("udp", to)
	must(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte("x"))
	return errors.Is(err, syscall.EPERM)
}

func TestTheCanaryFailsWhenTheBlockDoesNotHold(t *testing.T) {
	if !testbox.Enter(t, testbox.Nft) {
		return
	}
	b, k := cabled(t), Kernel{}
	for sabotage, want := range map[string]string{
		"list tables": "",
		"insert rule inet firebreak_test egress_1_output accept":                 "IPv4 canary was not dropped",
		"insert rule inet firebreak_test egress_1_deny meta nfproto ipv6 accept": "IPv6 canary was not dropped",
		"flush chain inet firebreak_test egress_1_forward":                       "has lost a rule",
		"delete table inet firebreak_test":                                       "does not hold the block",
		"insert rule inet firebreak_test egress_1_output drop":                   "not by this block",
	} {
		must(t, k.Apply(t.Context(), b, 0))
		nft(t, sabotage)
		if proof := k.Canary(t.Context(), b); proof.Proved != (want == "") || !strings.Contains(proof.Detail, want) {
			t.Errorf("after %q: %+v", sabotage, proof)
		}
	}
}

func TestTheKernelEndsATrialByItself(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	b, k := cabled(t), Kernel{}
	must(t, k.Apply(t.Context(), b, time.Hour))
	if !dropped(t, "198.51.100.1:53") {
		t.Fatal("a block on trial does not hold")
	}
	must(t, k.Apply(t.Context(), b, 100*time.Millisecond))
	testbox.Eventually(t, "the trial is over", func() bool { return !dropped(t, "198.51.100.1:53") })
	if seen := k.Standing(t.Context(), b); seen.Force != incident.Absent {
		t.Errorf("%+v", seen)
	}
}

func TestOnlyTheAllowListAndOurOwnCallsGetOut(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	b := cabled(t)
	for _, text := range []string{"198.51.100.64/26", "198.51.100.1:443", "[2001:db8::1]:443"} {
		var p config.Peer
		must(t, p.UnmarshalText([]byte(text)))
		b.Allow = append(b.Allow, p)
	}
	must(t, Kernel{}.Apply(t.Context(), b, 0))
	for to, want := range map[string]bool{"198.51.100.70:1": false, "198.51.100.1:443": false, "[2001:db8::1]:443": false, "127.0.0.1:1": false,
		"198.51.100.128:1": true, "198.51.100.1:53": true, "[2001:db8::1]:53": true, "[2001:db8::3]:443": true} {
		if dropped(t, to) != want {
			t.Errorf("%s: dropped is not %v", to, want)
		}
	}
	conn, err := Dial(t.Context(), "udp", "198.51.100.1:53")
	must(t, err)
	_, err = conn.Write([]byte("x"))
	must(t, err)
}

func TestBlocksShareATableUntilTheLastIsLifted(t *testing.T) {
	if !testbox.Enter(t, testbox.Nft, testbox.Root) {
		return
	}
	first, k := cabled(t), Kernel{}
	second := first
	second.Name, second.Who, second.Spare = first.Name+"_link2", Identity{UID: 7}, nil
	for port := range uint16(5000) {
		second.Flows = append(second.Flows, incident.Flow{Proto: "tcp", Local: netip.AddrPortFrom(netip.MustParseAddr("2001:db8::2"), port+1),
			Remote: netip.MustParseAddrPort("[2001:db8::1]:443")})
	}
	must(t, errors.Join(k.Apply(t.Context(), second, 0), k.Apply(t.Context(), first, 0)))
	for _, overlapping := range []Block{first, second} {
		if proof := k.Canary(t.Context(), overlapping); !proof.Proved {
			t.Errorf("%s: %+v", overlapping.Name, proof)
		}
	}
	must(t, k.Lift(t.Context(), first))
	if proof := k.Canary(t.Context(), second); !proof.Proved || dropped(t, "198.51.100.1:53") || strings.Count(nft(t, "list ruleset"), "2001:db8::1 .") != 5000 {
		t.Errorf("after the first was lifted: %+v", proof)
	}
	must(t, errors.Join(k.Lift(t.Context(), second), k.Lift(t.Context(), second)))
	if rules := nft(t, "list ruleset"); rules != "" {
		t.Errorf("left behind:\n%s", rules)
	}
}

func TestOurLookUpsGoRoundTheStubResolver(t *testing.T) {
	upstreams := filepath.Join(t.TempDir(), "resolv.conf")
	must(t, os.WriteFile(upstreams, []byte("# comment\nnameserver 2001:db8::53\n"), 0o600))
	for server, want := range map[string]string{"127.0.0.53:53": "[2001:db8::53]:53", "192.0.2.1:53": "192.0.2.1:53"} {
		if got := pastStub(server, upstreams); got != want {
			t.Errorf("%s: got %s", server, got)
		}
	}
}
