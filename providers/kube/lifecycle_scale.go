package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"firebreak/internal/incident"
)

// ErrNotScalable says that a kind of controller has no known way to be stopped.
var ErrNotScalable = errors.New("firebreak does not know how to stop this kind of controller")

// StopSelector is the node selector that stops a DaemonSet, since no node has the label.
const StopSelector = "firebreak.io/stopped"

var scalableGroups = map[string]string{"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1",
	"DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1"}

// A Scalable is a controller that can be stopped. Its JSON has what is needed to start it again.
type Scalable struct {
	Ref
	Kind string `json:"kind"`
	// Replicas is zero for a kind that has no count.
	Replicas int  `json:"replicas,omitempty"`
	Stopped  bool `json:"-"`
	Finished bool `json:"-"`
	// Behind says that its controller has not yet seen the latest change.
	Behind bool `json:"-"`
	// DeletesClaims says that scaling it down deletes its volumes.
	DeletesClaims bool `json:"-"`
	// Managers names the deployment tools that have left their mark on it.
	Managers []string `json:"-"`

	version  string
	selector *metav1.LabelSelector
}

func (s Scalable) String() string { return s.Kind + " " + s.Ref.String() }

func (s Scalable) path(subresource ...string) string {
	return pathOf(scalableGroups[s.Kind], s.Namespace, strings.ToLower(s.Kind)+"s", append([]string{s.Name}, subresource...)...)
}

// scalableObject has the fields of all six kinds.
type scalableObject struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas *int
		Suspend  bool
		Selector *metav1.LabelSelector
		Template struct {
			Spec struct{ NodeSelector map[string]string }
		}
		PersistentVolumeClaimRetentionPolicy struct{ WhenScaled string }
	}
	Status struct {
		ObservedGeneration int64
		Conditions         []struct{ Type, Status string }
	}
}

func (o *scalableObject) as(kind string) Scalable {
	m := o.Metadata
	s := Scalable{Ref: Ref{m.Namespace, m.Name, string(m.UID)}, Kind: kind, version: m.ResourceVersion, selector: o.Spec.Selector,
		DeletesClaims: o.Spec.PersistentVolumeClaimRetentionPolicy.WhenScaled == "Delete", Managers: scalableManagers(m),
		Behind: scalableGroups[kind] == "apps/v1" && o.Status.ObservedGeneration < m.Generation}
	_, unplaceable := o.Spec.Template.Spec.NodeSelector[StopSelector]
	if s.Stopped = o.Spec.Suspend || unplaceable; o.Spec.Replicas != nil {
		s.Replicas, s.Stopped = *o.Spec.Replicas, *o.Spec.Replicas == 0
	}
	for _, c := range o.Status.Conditions {
		s.Finished = s.Finished || (kind == "Job" && c.Status == "True" && (c.Type == "Complete" || c.Type == "Failed"))
	}
	return s
}

// Scalable implements Reader.
func (c *Client) Scalable(ctx context.Context, kind string, ref Ref) (Scalable, error) {
	s := Scalable{Ref: ref, Kind: kind}
	if scalableGroups[kind] == "" {
		return s, ErrNotScalable
	}
	var o scalableObject
	if err := c.do(ctx, call{doing: "read the " + s.String(), method: http.MethodGet, path: s.path()}, &o); err != nil {
		return s, err
	}
	if ref.UID != "" && ref.UID != string(o.Metadata.UID) {
		return s, refusal{fmt.Sprintf("the %s has been replaced by another of the same name", s), ErrNotFound}
	}
	return o.as(kind), nil
}

func (c *Client) scalablesOwned(ctx context.Context, owner Scalable, kind string) (owned []Scalable, err error) {
	all, err := listAll[scalableObject](ctx, c, fmt.Sprintf("list the %ss of the %s", kind, owner),
		pathOf(scalableGroups[kind], owner.Namespace, strings.ToLower(kind)+"s"), url.Values{})
	for _, o := range all {
		if s := o.as(kind); controllerOf(&o.Metadata).UID == owner.UID && !s.Finished {
			owned = append(owned, s)
		}
	}
	return owned, err
}

// ScalableJobs implements Reader.
func (c *Client) ScalableJobs(ctx context.Context, cronJob Scalable) ([]Scalable, error) {
	return c.scalablesOwned(ctx, cronJob, "Job")
}

// ScalablePods implements Reader.
func (c *Client) ScalablePods(ctx context.Context, s Scalable) ([]Pod, error) {
	if s.selector == nil {
		return nil, nil // A CronJob's pods are its Jobs'.
	}
	selector, err := metav1.LabelSelectorAsSelector(s.selector)
	owners := []Scalable{s}
	if err == nil && s.Kind == "Deployment" {
		owners, err = c.scalablesOwned(ctx, s, "ReplicaSet")
	}
	if err != nil {
		return nil, err
	}
	pods, err := c.List(ctx, s.Namespace, selector.String())
	return slices.DeleteFunc(pods, func(p Pod) bool {
		return p.Phase == "Succeeded" || p.Phase == "Failed" || !slices.ContainsFunc(owners, func(o Scalable) bool { return o.UID == p.Controller.UID })
	}), err
}

// StopScalable implements Writer.
func (c *Client) StopScalable(ctx context.Context, s Scalable) error {
	return lifecycleRetry(func() error {
		now, err := c.Scalable(ctx, s.Kind, s.Ref)
		if err != nil || now.Stopped {
			return err
		}
		if now.Replicas != s.Replicas {
			return incident.WithHint(fmt.Errorf("the %s has gone from %d to %d replicas since the plan was made", s, s.Replicas, now.Replicas), "resume, to plan again")
		}
		return c.setScalable(ctx, now, true, 0)
	})
}

// RestoreScalable implements Writer.
func (c *Client) RestoreScalable(ctx context.Context, s Scalable) error {
	return lifecycleRetry(func() error {
		now, err := c.Scalable(ctx, s.Kind, s.Ref)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if err != nil || !now.Stopped {
			return err
		}
		return c.setScalable(ctx, now, false, s.Replicas)
	})
}

func (c *Client) setScalable(ctx context.Context, s Scalable, stop bool, replicas int) error {
	path, spec := s.path(), lifecycleFields{"suspend": stop}
	switch s.Kind {
	case "Job", "CronJob":
	case "DaemonSet":
		selector := lifecycleFields{StopSelector: nil}
		if stop {
			selector[StopSelector] = "true"
		}
		spec = lifecycleFields{"template": lifecycleFields{"spec": lifecycleFields{"nodeSelector": selector}}}
	default:
		path, spec = s.path("scale"), lifecycleFields{"replicas": replicas}
	}
	return c.lifecyclePatch(ctx, "change the "+s.String(), path, s.version, lifecycleFields{"spec": spec})
}
