package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"firebreak/internal/config"
	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/playbooks"
	"firebreak/providers/firewall"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// cluster asks which of the steps' permissions the user has, and tries the node helper.
func (d *diagnosis) cluster(ctx context.Context, book *playbooks.Playbook, o config.Options, runHelper bool) {
	client := kube.New(kube.Settings{Kube: o.Kube, Dial: firewall.Dial})
	namespace, user, err := d.askPermissions(ctx, client, book)
	d.note(steps.Kubernetes, fmt.Sprintf("can reach the cluster as %s, in the namespace %s", user, namespace), err)
	if err != nil {
		return
	}
	check := incident.Check{ID: "permissions", Status: incident.Pass, Detail: "has every permission that the steps use"}
	var needed, optional []string
	for _, p := range permissionsOf(book) {
		switch {
		case !d.denied[p.String()] || tooWide(p):
		case p.Optional:
			optional = append(optional, p.String())
		default:
			needed = append(needed, p.String())
		}
	}
	if len(needed)+len(optional) > 0 {
		check.Status, check.Detail = incident.Warn, "may not "+incident.Some(append(needed, optional...), 4)
		check.Fix = "firebreak doctor --role prints a Role that covers the steps"
	}
	if len(needed) > 0 {
		check.Status = incident.Fail
	}
	d.checks = append(d.checks, check)
	if !slices.ContainsFunc(book.Steps, func(s *playbooks.Step) bool { return slices.Contains(s.Uses.Requires, steps.NodeHelper) }) {
		return
	}
	if runHelper {
		d.note(steps.NodeHelper, "ran the helper on a node", podhelper.Try(ctx, client, client, o.Kube, cmp.Or(o.Kube.HelperNamespace, namespace)))
	} else {
		d.note(steps.NodeHelper, "the cluster would admit the node helper; --approve pod-block really runs it", podhelper.Try(ctx, client, nil, o.Kube, cmp.Or(o.Kube.HelperNamespace, namespace)))
	}
}

func (d *diagnosis) askPermissions(ctx context.Context, client *kube.Client, book *playbooks.Playbook) (namespace, user string, err error) {
	if _, err = client.Login(ctx); err != nil {
		return "", "", err
	}
	if namespace, err = client.Namespace(); err != nil {
		return "", "", err
	}
	self, err := client.Self(ctx)
	if err != nil {
		return "", "", err
	}
	for _, p := range permissionsOf(book) {
		allowed, err := client.Allowed(ctx, namespace, p)
		if err != nil {
			return "", "", err
		}
		d.denied[p.String()] = !allowed
	}
	return namespace, self.Users[0], nil
}

// permissionsOf lists each once, and as optional only if no step needs it.
func permissionsOf(book *playbooks.Playbook) (all []kube.Permission) {
	for _, s := range book.Steps {
		for _, p := range s.Uses.Permissions {
			if i := slices.IndexFunc(all, func(q kube.Permission) bool { return q.String() == p.String() }); i >= 0 {
				all[i].Optional = all[i].Optional && p.Optional
			} else {
				all = append(all, p)
			}
		}
	}
	return all
}

// tooWide is for what a step uses where it is there, but nobody should be granted for our sake.
func tooWide(p kube.Permission) bool { return p.Optional && p.Resource == "nodes/proxy" }
