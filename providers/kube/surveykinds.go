package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"firebreak/internal/incident"
)

// A servedKind is a kind of object and where the API has it.
type servedKind struct {
	groupVersion, kind, resource string
	short                        []string
}

// usualKinds spare all but custom controllers the calls of discovery.
var usualKinds = []servedKind{
	{"v1", "Pod", "pods", []string{"po"}},
	{"v1", "ReplicationController", "replicationcontrollers", []string{"rc"}},
	{"apps/v1", "Deployment", "deployments", []string{"deploy"}},
	{"apps/v1", "ReplicaSet", "replicasets", []string{"rs"}},
	{"apps/v1", "StatefulSet", "statefulsets", []string{"sts"}},
	{"apps/v1", "DaemonSet", "daemonsets", []string{"ds"}},
	{"batch/v1", "Job", "jobs", nil},
	{"batch/v1", "CronJob", "cronjobs", []string{"cj"}},
}

// is reports whether the kind is the one that an owner, or a person, means.
func (k servedKind) is(what Owner) bool {
	if what.APIVersion != "" {
		return what.APIVersion == k.groupVersion && what.Kind == k.kind
	}
	name, group, qualified := strings.Cut(strings.ToLower(what.Kind), ".")
	return (!qualified || strings.HasPrefix(k.groupVersion, group+"/")) &&
		(name == strings.ToLower(k.kind) || name == k.resource || slices.Contains(k.short, name))
}

func (c *Client) findKind(ctx context.Context, what Owner) (servedKind, error) {
	for _, k := range usualKinds {
		if k.is(what) {
			return k, nil
		}
	}
	doing := "look up the kind " + what.Kind
	versions := []string{what.APIVersion}
	if what.APIVersion == "" {
		var list metav1.APIGroupList
		if err := c.do(ctx, call{doing: doing, method: "GET", path: "/apis"}, &list); err != nil {
			return servedKind{}, err
		}
		versions = nil
		for _, g := range list.Groups {
			versions = append(versions, g.PreferredVersion.GroupVersion)
		}
	}
	for _, version := range versions {
		var list metav1.APIResourceList
		// One group that is down must not hide the others.
		if err := c.do(ctx, call{doing: doing, method: "GET", path: pathOf(version, "", "")}, &list); err != nil && len(versions) == 1 {
			return servedKind{}, err
		}
		for _, r := range list.APIResources {
			if k := (servedKind{version, r.Kind, r.Name, r.ShortNames}); r.Namespaced && !strings.Contains(r.Name, "/") && k.is(what) {
				return k, nil
			}
		}
	}
	return servedKind{}, incident.WithHint(fmt.Errorf("the cluster has no kind of workload called %q", what.Kind),
		"write it as kubectl takes it, such as deployment/NAME")
}
