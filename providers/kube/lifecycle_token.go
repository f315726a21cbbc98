package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// ErrTokenRefused says that the API server itself answered 401.
var ErrTokenRefused = errors.New("the API server refuses the token")

const (
	tokenUserPrefix = "system:serviceaccount:"
	// tokenLife outlasts a case, since the refusal of an expired token shows nothing.
	tokenLife = 30 * 24 * time.Hour
)

// Claims are what a service-account token says of itself. They are true if the server accepts it.
type Claims struct {
	// Account has the UID that the token was issued for.
	Account Ref `json:"account"`
	// PodUID is set if it is bound to a pod, and Secret if it is a legacy token.
	PodUID  string    `json:"pod_uid,omitempty"`
	Secret  string    `json:"secret,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// ClaimsOf reads a service-account token, and is false for anything else.
func ClaimsOf(token string) (Claims, bool) {
	parts := strings.Split(strings.TrimSpace(token), ".")
	if len(parts) != 3 {
		return Claims{}, false
	}
	var payload struct {
		Sub    string
		Exp    int64
		Bound  struct{ Pod, ServiceAccount Ref } `json:"kubernetes.io"`
		Secret string                            `json:"kubernetes.io/serviceaccount/secret.name"`
		UID    string                            `json:"kubernetes.io/serviceaccount/service-account.uid"`
	}
	data, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(data, &payload) != nil {
		return Claims{}, false
	}
	account, ok := strings.CutPrefix(payload.Sub, tokenUserPrefix)
	namespace, name, named := strings.Cut(account, ":")
	claims := Claims{Account: Ref{namespace, name, payload.Bound.ServiceAccount.UID + payload.UID}, PodUID: payload.Bound.Pod.UID, Secret: payload.Secret}
	if payload.Exp != 0 {
		claims.Expires = time.Unix(payload.Exp, 0).UTC()
	}
	return claims, ok && named
}

// AccountUser returns the user name of a ServiceAccount.
func AccountUser(account Ref) string { return tokenUserPrefix + account.Namespace + ":" + account.Name }

// TokenUse is which tokens a pod is given.
type TokenUse struct {
	// Bound says that the kubelet mounts a token for the API server.
	Bound bool
	// Legacy holds the tokens of the token Secrets that it names.
	Legacy []string
	// Unread names the Secrets that this user may not read, any of which may be one.
	Unread []string
}

// TokenUse implements Reader.
func (c *Client) TokenUse(ctx context.Context, ref Ref) (use TokenUse, err error) {
	p, err := c.rawPod(ctx, ref)
	if err != nil {
		return use, err
	}
	for _, v := range p.Spec.Volumes {
		use.Bound = use.Bound || (v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(s corev1.VolumeProjection) bool {
			return s.ServiceAccountToken != nil && s.ServiceAccountToken.Audience == ""
		}))
	}
	for _, name := range secretsNamedIn(slices.Concat(p.Spec.InitContainers, p.Spec.Containers), p.Spec.Volumes) {
		var secret corev1.Secret
		switch err := c.do(ctx, call{doing: "read the Secret " + name, method: http.MethodGet, path: pathOf("v1", ref.Namespace, "secrets", name)}, &secret); {
		case errors.Is(err, ErrForbidden):
			use.Unread = append(use.Unread, name)
		case err != nil && !errors.Is(err, ErrNotFound):
			return use, err
		case secret.Type == corev1.SecretTypeServiceAccountToken:
			use.Legacy = append(use.Legacy, string(secret.Data[corev1.ServiceAccountTokenKey]))
		}
	}
	return use, nil
}

// PodToken implements Writer.
func (c *Client) PodToken(ctx context.Context, ref Ref, account string) (string, error) {
	var answer struct{ Status struct{ Token string } }
	err := c.do(ctx, call{doing: "get a token that is bound to the pod " + ref.String(), method: http.MethodPost,
		path: pathOf("v1", ref.Namespace, "serviceaccounts", account, "token"),
		body: lifecycleFields{"spec": lifecycleFields{"expirationSeconds": int(tokenLife.Seconds()),
			"boundObjectRef": lifecycleFields{"apiVersion": "v1", "kind": "Pod", "name": ref.Name, "uid": ref.UID}}}}, &answer)
	return answer.Status.Token, err
}

// TryToken implements Reader.
func (c *Client) TryToken(ctx context.Context, token string) error {
	a, err := c.api()
	if err != nil {
		return err
	}
	claims, ok := ClaimsOf(token)
	address := a.rest.Post().AbsPath(selfReviewPath).URL()
	if address.User = nil; !ok || address.Scheme != "https" {
		return errors.New("cannot try the token: only a service account's is sent, and only over HTTPS")
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(a.config))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(selfReviewBody))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	// A bare round trip follows no redirect, which could take the token elsewhere.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return unreachable("try the token", err)
	}
	defer response.Body.Close()
	var review selfReview
	if response.StatusCode == http.StatusUnauthorized {
		return ErrTokenRefused
	}
	if response.StatusCode/100 != 2 || json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&review) != nil {
		return fmt.Errorf("cannot try the token: the server answered %s", response.Status)
	}
	if user := review.Status.UserInfo.Username; user != AccountUser(claims.Account) {
		return fmt.Errorf("cannot try the token: the server took the request for one from %q", user)
	}
	return nil
}
