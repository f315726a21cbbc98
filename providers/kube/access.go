package kube

import (
	"context"
	"net/http"
	"os"
	"strings"
)

const (
	selfReviewPath = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
	selfReviewBody = `{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}`
)

type selfReview struct {
	Status struct {
		UserInfo struct {
			Username string
			Extra    map[string][]string
		}
	}
}

// A Caller is who a client is to the cluster.
type Caller struct {
	// Users has its name and then, where it impersonates, that of its own token.
	Users []string
	// PodUIDs are the pods that its token is bound to.
	PodUIDs []string
}

// Self implements Reader.
func (c *Client) Self(ctx context.Context) (Caller, error) {
	var review selfReview
	if err := c.do(ctx, call{doing: "ask the cluster who you are", method: http.MethodPost, path: selfReviewPath, body: struct{}{}}, &review); err != nil {
		return Caller{}, err
	}
	user := review.Status.UserInfo
	caller := Caller{Users: []string{user.Username}, PodUIDs: user.Extra["authentication.kubernetes.io/pod-uid"]}
	a, _ := c.api()
	fromFile, _ := os.ReadFile(a.config.BearerTokenFile)
	for _, token := range []string{a.config.BearerToken, string(fromFile)} {
		if claims, ok := ClaimsOf(token); ok {
			caller.Users, caller.PodUIDs = append(caller.Users, AccountUser(claims.Account)), append(caller.PodUIDs, claims.PodUID)
		}
	}
	return caller, nil
}

// Allowed asks the cluster whether this user has a permission in a namespace.
func (c *Client) Allowed(ctx context.Context, namespace string, p Permission) (bool, error) {
	if p.Cluster {
		namespace = ""
	}
	resource, subresource, _ := strings.Cut(p.Resource, "/")
	var review struct{ Status struct{ Allowed bool } }
	err := c.do(ctx, call{doing: "ask whether you may " + p.String(), method: http.MethodPost,
		path: pathOf("authorization.k8s.io/v1", "", "selfsubjectaccessreviews"),
		body: lifecycleFields{"spec": lifecycleFields{"resourceAttributes": lifecycleFields{
			"namespace": namespace, "verb": p.Verb, "group": p.Group, "resource": resource, "subresource": subresource}}}}, &review)
	return review.Status.Allowed, err
}
