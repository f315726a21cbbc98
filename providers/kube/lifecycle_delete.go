package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// An Ending is the latest that the API has said of a pod that is to end.
type Ending struct {
	// Ended says that the kubelet has reported every container as ended for
	// good, or that the pod never reached a node.
	Ended bool
	// Exits says how each container ended.
	Exits []string
	// Gone says that the object no longer exists, which alone says nothing of its containers.
	Gone       bool
	Finalizers []string
}

func endingOf(p *corev1.Pod) Ending {
	e := Ending{Finalizers: p.Finalizers}
	// The control plane also fails a lost node's pods, but only a kubelet ends their containers.
	statuses := slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses, p.Status.EphemeralContainerStatuses)
	e.Ended = len(statuses) > 0 && (p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed)
	for _, s := range statuses {
		if end := s.State.Terminated; end != nil {
			e.Exits = append(e.Exits, fmt.Sprintf("%s (exit %d)", s.Name, end.ExitCode))
		} else if s.State.Running != nil || s.ContainerID != "" {
			e.Ended = false
		}
	}
	e.Ended = e.Ended || (p.Spec.NodeName == "" && p.DeletionTimestamp != nil)
	return e
}

// DeletePod implements Writer.
func (c *Client) DeletePod(ctx context.Context, ref Ref) error {
	if ref.UID == "" {
		return fmt.Errorf("cannot delete the pod %s: its UID is not known", ref)
	}
	// With no grace at all, the object would go before the kubelet has reported.
	err := c.do(ctx, call{doing: "delete the pod " + ref.String(), method: http.MethodDelete, path: pathOf("v1", ref.Namespace, "pods", ref.Name),
		body: lifecycleFields{"gracePeriodSeconds": 1, "preconditions": lifecycleFields{"uid": ref.UID}}}, nil)
	if errors.Is(err, ErrConflict) {
		if _, now := c.rawPod(ctx, ref); Gone(now) {
			return nil
		}
	}
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func endingCall(verb string, ref Ref) call {
	return call{doing: verb + " the pod " + ref.String(), method: http.MethodGet, path: pathOf("v1", ref.Namespace, "pods"),
		query: url.Values{"fieldSelector": {"metadata.name=" + ref.Name}}}
}

// endingNow lists, since an object's own revision may be older than the history that the server keeps.
func (c *Client) endingNow(ctx context.Context, ref Ref) (Ending, string, error) {
	var list corev1.PodList
	if err := c.do(ctx, endingCall("list", ref), &list); err != nil {
		return Ending{}, "", err
	}
	if len(list.Items) == 0 || string(list.Items[0].UID) != ref.UID {
		return Ending{Gone: true}, list.ResourceVersion, nil
	}
	return endingOf(&list.Items[0]), list.ResourceVersion, nil
}

// PodRevision implements Reader.
func (c *Client) PodRevision(ctx context.Context, ref Ref) (string, error) {
	_, revision, err := c.endingNow(ctx, ref)
	return revision, err
}

// PodEnding implements Reader. A watch shows a pod's last status even after
// the object has gone, and unlike a finalizer leaves nothing behind.
func (c *Client) PodEnding(ctx context.Context, ref Ref, revision string, limit time.Duration) (Ending, error) {
	e, present, err := c.endingNow(ctx, ref)
	if err != nil || e.Ended || (e.Gone && revision == "") {
		return e, err
	}
	if !e.Gone {
		revision = present
	}
	watch := endingCall("watch", ref)
	watch.query.Set("watch", "true")
	watch.query.Set("resourceVersion", revision)
	request, err := c.request(watch)
	if err != nil {
		return e, err
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	stream, err := request.Stream(bounded)
	if err != nil {
		return e, c.explain(bounded, watch.doing, err)
	}
	defer stream.Close()
	// The stream ends with the limit, or when the history no longer reaches back that far.
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object corev1.Pod
		}
		if events.Decode(&event) != nil || event.Type == "ERROR" {
			return e, ctx.Err()
		}
		if string(event.Object.UID) != ref.UID {
			continue
		}
		gone := e.Gone || event.Type == "DELETED"
		e = endingOf(&event.Object)
		if e.Gone = gone; e.Ended || event.Type == "DELETED" {
			return e, nil
		}
	}
}

// NodeRuns implements Reader.
func (c *Client) NodeRuns(ctx context.Context, node string, ref Ref) (bool, error) {
	// A silent node must not run into the deadline that stands for a dead API server.
	ctx, cancel := context.WithTimeout(ctx, callLimit/3)
	defer cancel()
	var running corev1.PodList
	err := c.do(ctx, call{doing: "ask the kubelet of " + node + " what it runs", method: http.MethodGet,
		path: pathOf("v1", "", "nodes", node, "proxy", "runningpods") + "/"}, &running)
	if err == nil && running.Kind != "PodList" {
		err = fmt.Errorf("the kubelet of %s did not answer with its pods", node)
	}
	return slices.ContainsFunc(running.Items, func(p corev1.Pod) bool {
		// The kubelet knows a static pod by a hash, and not by the UID of its mirror.
		static := !strings.Contains(string(p.UID), "-")
		named := p.Namespace == ref.Namespace && p.Name == ref.Name
		return len(p.Spec.Containers) > 0 && (string(p.UID) == ref.UID || (named && (static || ref.UID == "")))
	}), err
}
