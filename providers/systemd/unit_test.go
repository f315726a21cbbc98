package systemd

import (
	"strings"
	"testing"

	"firebreak/internal/incident"
)

func TestUnitOf(t *testing.T) {
	for _, c := range []struct {
		unit, cgroup string
		want         Unit
	}{
		{"a.service", "/system.slice/a.service/child", Unit{"a.service", "/system.slice/a.service"}},
		{"_cpu.service", "/system.slice/_cpu.service", Unit{"cpu.service", "/system.slice/_cpu.service"}},
		{`a@b\x2dc.service`, `/s.slice/a@b\x2dc.service`, Unit{`a@b\x2dc.service`, `/s.slice/a@b\x2dc.service`}},
		{"a.service", "/a.service/a.service", Unit{"a.service", "/a.service/a.service"}},
	} {
		if got, ok := UnitOf(incident.Target{Unit: c.unit, Cgroup: c.cgroup}); !ok || got != c.want {
			t.Errorf("%s: got %v, %v", c.cgroup, got, ok)
		}
	}
}

func TestNamesThatAreRefused(t *testing.T) {
	for _, name := range []string{"", ".service", "a@.service", "a.scope", "../a.service", "a b.service", "a%n.service",
		"a\n[Service]\nb.service", "a.service\n", "é.service", "*.service", strings.Repeat("a", 250) + ".service"} {
		if u, ok := UnitOf(incident.Target{Unit: name}); ok {
			t.Errorf("accepted %q", u.Name)
		}
	}
	for _, id := range []string{"", "../x", "a\nb", "%n"} {
		if (Hold{Unit{Name: "a.service"}, id}).validate() == nil {
			t.Errorf("accepted the case %q", id)
		}
	}
}

func TestOnlySlices(t *testing.T) {
	for _, c := range []struct {
		root, dir string
		want      bool
	}{
		{"", "/", true},
		{"", "/system.slice/system-a.slice", true},
		{"/docker/1", "/docker/1/system.slice", true},
		{"/docker/1", "/system.slice", false},
		{"", "/docker/1/system.slice", false},
		{"", "/user.slice/user-7.slice/user@7.service/app.slice", false},
		{"", "a.slice", false},
	} {
		if onlySlices(c.root, c.dir) != c.want {
			t.Errorf("from %q to %q: want %v", c.root, c.dir, c.want)
		}
	}
}
