package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"firebreak/internal/incident"
)

const isolationCaseKey = "firebreak/isolated-by"

// isolationLabelsKey names the annotation that keeps the labels which were taken off.
func isolationLabelsKey(i Isolation) string { return "firebreak/labels-" + i.Mark }

// isolationOwn returns the policy that has the isolation's name, and whether it is there and ours.
func (c *Client) isolationOwn(ctx context.Context, i Isolation, k isolationKind) (o isolationStored, ours bool, err error) {
	err = c.do(ctx, call{doing: fmt.Sprintf("read the %s %s", k.name, i.Name()), method: "GET", path: k.path(i.Pod.Namespace, i.Name())}, &o)
	if errors.Is(err, ErrNotFound) {
		return o, false, nil
	}
	return o, err == nil && i.Mark != "" && o.Metadata.Labels[IsolatedLabel] == i.Mark, err
}

func isolationIntact(o isolationStored, i Isolation) bool {
	var spec isolationPlainSpec
	return json.Unmarshal(o.Spec, &spec) == nil && len(spec.Ingress)+len(spec.Egress) == 0 &&
		slices.Contains(spec.PolicyTypes, "Ingress") && slices.Contains(spec.PolicyTypes, "Egress") &&
		len(spec.PodSelector.MatchExpressions) == 0 && maps.Equal(spec.PodSelector.MatchLabels, map[string]string{IsolatedLabel: i.Mark})
}

// Denied implements Reader.
func (c *Client) Denied(ctx context.Context, i Isolation) (bool, error) {
	o, ours, err := c.isolationOwn(ctx, i, isolationKinds[0])
	return ours && isolationIntact(o, i), err
}

// Deny implements Writer.
func (c *Client) Deny(ctx context.Context, i Isolation, kind string) error {
	k, err := isolationKindOf(kind)
	if err != nil {
		return err
	}
	// Unless it is strict, an older API drops a rule that it does not know, and says nothing.
	create := call{doing: fmt.Sprintf("create the %s %s", kind, i.Name()), method: "POST", path: k.path(i.Pod.Namespace),
		query: url.Values{"fieldValidation": {"Strict"}}, body: k.object(i)}
	if err := c.do(ctx, create, nil); !errors.Is(err, ErrConflict) {
		return err
	}
	switch o, ours, err := c.isolationOwn(ctx, i, k); {
	case err != nil:
		return err
	case !ours:
		return incident.WithHint(fmt.Errorf("cannot %s: a policy that is not this case's has that name", create.doing), "start a new case, which uses another name")
	case kind != PlainPolicy || isolationIntact(o, i):
		return nil
	}
	if err := c.RemoveDeny(ctx, i, kind); err != nil {
		return err
	}
	return c.do(ctx, create, nil)
}

// RemoveDeny implements Writer.
func (c *Client) RemoveDeny(ctx context.Context, i Isolation, kind string) error {
	k, err := isolationKindOf(kind)
	if err != nil {
		return err
	}
	o, ours, err := c.isolationOwn(ctx, i, k)
	if !ours {
		return err
	}
	err = c.do(ctx, call{doing: fmt.Sprintf("delete the %s %s", kind, i.Name()), method: "DELETE", path: k.path(i.Pod.Namespace, i.Name()),
		body: isolationObject{"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": isolationObject{"uid": o.Metadata.UID}}}, nil)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// isolationRelabel sends the labels and annotations that edit fills in, if any, to
// the very version of the pod that edit was shown. A nil value removes a key.
func (c *Client) isolationRelabel(ctx context.Context, ref Ref, edit func(p *corev1.Pod, labels, annotations isolationObject) error) error {
	for try := 1; ; try++ {
		p, err := c.rawPod(ctx, ref)
		if err != nil {
			return err
		}
		labels, annotations := isolationObject{}, isolationObject{}
		if err := edit(p, labels, annotations); err != nil || len(labels) == 0 {
			return err
		}
		err = c.do(ctx, call{doing: "relabel the pod " + ref.String(), method: "PATCH", path: pathOf("v1", ref.Namespace, "pods", ref.Name),
			contentType: "application/merge-patch+json", body: isolationObject{"metadata": isolationObject{
				"uid": ref.UID, "resourceVersion": p.ResourceVersion, "labels": labels, "annotations": annotations}}}, nil)
		if err == nil {
			return nil
		}
		// The server calls another UID an invalid value, which would tell the user little.
		if _, now := c.rawPod(ctx, ref); Gone(now) {
			return now
		}
		if !errors.Is(err, ErrConflict) || try == 10 {
			return err
		}
	}
}

// MarkIsolated implements Writer.
func (c *Client) MarkIsolated(ctx context.Context, i Isolation) error {
	kept, err := json.Marshal(i.Labels)
	if err != nil {
		return err
	}
	return c.isolationRelabel(ctx, i.Pod, func(p *corev1.Pod, labels, annotations isolationObject) error {
		for key, value := range i.Labels {
			if now, has := p.Labels[key]; has && now == value {
				labels[key] = nil
			}
		}
		if p.Labels[IsolatedLabel] != i.Mark {
			labels[IsolatedLabel] = i.Mark
		}
		annotations[isolationCaseKey], annotations[isolationLabelsKey(i)] = i.Case, string(kept)
		return nil
	})
}

// UnmarkIsolated implements Writer.
func (c *Client) UnmarkIsolated(ctx context.Context, i Isolation) (left []string, err error) {
	err = c.isolationRelabel(ctx, i.Pod, func(p *corev1.Pod, labels, annotations isolationObject) error {
		note, noted := p.Annotations[isolationLabelsKey(i)]
		switch mark := p.Labels[IsolatedLabel]; {
		case mark != i.Mark && !noted:
			return nil // The patch was never made, or has been reverted.
		case mark != i.Mark && mark != "":
			return incident.WithHint(fmt.Errorf("the case %s has isolated the pod %s since", p.Annotations[isolationCaseKey], i.Pod), "undo that case first")
		}
		var onPod map[string]string
		_ = json.Unmarshal([]byte(note), &onPod)
		left = nil
		for _, key := range slices.Sorted(maps.Keys(i.Labels)) {
			value := i.Labels[key]
			// The journal has redacted a value that looked like a secret.
			if len(validation.IsValidLabelValue(value)) > 0 {
				value = onPod[key]
			}
			if now, has := p.Labels[key]; !has {
				labels[key] = value
			} else if now != value {
				left = append(left, key+"="+now)
			}
		}
		labels[IsolatedLabel], annotations[isolationCaseKey], annotations[isolationLabelsKey(i)] = nil, nil, nil
		return nil
	})
	return left, err
}
