package contain

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"firebreak/providers/kube"
)

func TestIsolationReadsAPodsSockets(t *testing.T) {
	const tables = `table tcp
  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 00000000:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 11
   1: 0500F40A:9000 026433C6:115C 01 00000000:00000000 00:00000000 00000000 0 0 12
   2: 0500F40A:9001 026433C6:115D 01 00000120:00000000 01:00000040 00000004 0 0 13
   3: 0500F40A:9002 026433C6:115E 04 00000120:00000000 01:00000040 00000001 0 0 0
   4: 0500F40A:9003 0100600A:01BB 05 00000000:00000000 03:00000040 00000000 0 0 0
   5: 0100007F:9004 0100007F:1F90 01 00000000:00000000 00:00000000 00000000 0 0 14
   6: 0500F40A:9005 0500F40A:1F90 01 00000000:00000000 00:00000000 00000000 0 0 15
table udp6
   0: 00000000000000000000000000000000:9006 B80D0120000000000000000001000000:0035 01 00000000:00000000 00:00000000 00000000 0 0 16
`
	got, err := isolationParse("connect 1 4\n"+tables+"end\n", []string{"10.244.0.5"})
	want := isolationSight{Tried: true, Dropped: true, Cut: []string{"tcp 198.51.100.2:4445"},
		Open: []string{"tcp 198.51.100.2:4444", "tcp 198.51.100.2:4446", "udp [2001:db8::1]:53"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	for _, first := range []string{"connect 1 0\n", "connect 137 4\n", "connect 0 4\n", ""} {
		if got, err := isolationParse(first+tables+"end\n", nil); err != nil || got.Dropped {
			t.Errorf("%q passes for a dropped connection: %v", first, err)
		}
	}
	for _, broken := range []string{"", tables, strings.Replace(tables, "026433C6:115C", "0264:zz", 1) + "end\n"} {
		if _, err := isolationParse(broken, nil); err == nil {
			t.Errorf("no error for %q", broken)
		}
	}
}

func TestIsolationIsProvedOnlyWithNothingLeftOpen(t *testing.T) {
	policy := func(kind, name string) kube.Policy {
		return kube.Policy{Chooser: kube.Chooser{Kind: kind, Name: name, Selects: func(map[string]string) bool { return true }}}
	}
	allow, cilium, admin := policy(kube.PlainPolicy, "all"), policy(kube.CiliumPolicy, "ours"), policy(kube.AdminPolicy, "ours")
	allow.AllowsOut, allow.YieldsTo = true, []string{kube.CiliumPolicy}
	cilium.Mark, cilium.Denies, admin.Mark, admin.Denies = "m", true, "m", true
	with := func(policies ...kube.Policy) kube.Surroundings { return kube.Surroundings{Policies: policies} }
	dropped := isolationSight{Dropped: true}
	for name, c := range map[string]struct {
		s      kube.Surroundings
		before []string
		now    isolationSight
		want   string
	}{
		"dropped":                        {now: dropped, want: "the network policy holds"},
		"refused":                        {want: "could have brought about"},
		"reached":                        {now: isolationSight{Reached: true}, want: "so the network plugin does not enforce"},
		"reached through an allow":       {s: with(allow), now: isolationSight{Reached: true}, want: "or that is allowed by NetworkPolicy all"},
		"a policy was not read":          {s: kube.Surroundings{Unread: []string{"403"}}, now: dropped, want: "was not seen"},
		"a true deny overrides":          {with(allow, cilium), []string{"NetworkPolicy all"}, dropped, "the network policy holds"},
		"a true deny of too weak a kind": {with(allow, admin), []string{"NetworkPolicy all"}, dropped, "still allowed by"},
		"the probe's allow was left":     {with(allow, cilium), []string{"NetworkPolicy all", "NetworkPolicy api"}, dropped, "still allowed by"},
	} {
		got := isolationJudge(isolation{Isolation: kube.Isolation{Mark: "m"}}, c.s, isolationBaseline{Allows: c.before}, c.now)
		if got.Proved != strings.Contains(c.want, "holds") || !strings.Contains(got.Detail, c.want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestIsolationTakesOffOnlyALabelThatIsSafeToLose(t *testing.T) {
	s := kube.Surroundings{Pod: kube.Pod{Labels: map[string]string{"a": "1", "b": "1", "c": "1", "d": "1"}},
		Services: []kube.Chooser{{Selects: func(l map[string]string) bool { return l["a"]+l["b"]+l["c"]+l["d"] == "1111" }}},
		Policies: []kube.Policy{
			{Denies: true, Chooser: kube.Chooser{Selects: func(l map[string]string) bool { return l["a"] != "" }}},
			{AllowsIn: true, Chooser: kube.Chooser{Selects: func(l map[string]string) bool { return l["b"] == "" }}},
		}}
	if got, want := isolationLabels(s, "m"), (map[string]string{"a": "1", "b": "1", "d": "1", kube.IsolatedLabel: "m"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
