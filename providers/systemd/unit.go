package systemd

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"firebreak/internal/incident"
)

// A Unit is a service, as a target's cgroup names it.
type Unit struct {
	Name string `json:"name"`
	// Cgroup tells it from a unit of the same name under another manager. If
	// it is empty, the system manager's unit is meant.
	Cgroup string `json:"cgroup,omitempty"`
}

// UnitOf returns the service that a target runs in. It reports false if there
// is none, or if systemd could not have given a service that name.
func UnitOf(t incident.Target) (Unit, bool) {
	// systemd puts an underscore before a name that the kernel might want.
	u := Unit{Name: strings.TrimPrefix(t.Unit, "_"), Cgroup: t.Cgroup}
	parts := strings.Split(t.Cgroup, "/")
	for i, part := range slices.Backward(parts) {
		if part == t.Unit {
			u.Cgroup = strings.Join(parts[:i+1], "/")
			break
		}
	}
	if u.validate() != nil {
		return Unit{}, false
	}
	return u, true
}

var serviceName = regexp.MustCompile(`^[\w:.\\-]+(@[\w:.\\@-]+)?\.service$`)

// validate makes the name safe as a file's name and in a unit file.
func (u Unit) validate() error {
	if len(u.Name) > 255 || !serviceName.MatchString(u.Name) {
		return fmt.Errorf("%q is not the name of a service", u.Name)
	}
	return nil
}

// Manages implements Reader.
func (*Manager) Manages(ctx context.Context, u Unit) error {
	return connect(ctx, func(b *bus) error { return b.manages(u) })
}

// manages keeps a workload from aiming us at the host's ssh.service by giving
// that name to a cgroup below its own.
func (b *bus) manages(u Unit) error {
	var root string
	if err := b.call(managerPath, propertiesInterface+".Get", []any{managerInterface, "ControlGroup"}, &root); err != nil {
		return err
	}
	if u.Cgroup != "" && !onlySlices(root, path.Dir(u.Cgroup)) {
		return fmt.Errorf("%s in %s: %w", u.Name, path.Dir(u.Cgroup), ErrForeign)
	}
	p, err := b.properties(u)
	if err != nil {
		return err
	}
	// Between two runs a unit has no cgroup.
	switch own := p.text("ControlGroup"); {
	case own == "" && p.text("LoadState") == "not-found":
		return fmt.Errorf("%s: %w", u.Name, ErrNoUnit)
	case own != "" && u.Cgroup != "" && own != u.Cgroup:
		return fmt.Errorf("%s in %s: %w", u.Name, path.Dir(u.Cgroup), ErrForeign)
	}
	return nil
}

// onlySlices reports whether the way from root down to dir leads through slices alone.
func onlySlices(root, dir string) bool {
	for root = path.Join("/", root); dir != root; dir = path.Dir(dir) {
		if !strings.HasSuffix(dir, ".slice") {
			return false
		}
	}
	return true
}
