package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"firebreak/internal/incident"
)

// An Account is a ServiceAccount, with all that is needed to make it again.
type Account struct {
	Ref
	Manifest json.RawMessage `json:"manifest"`

	version    string
	finalizers []string
}

// Account implements Reader. It does not look at ref's UID.
func (c *Client) Account(ctx context.Context, ref Ref) (Account, error) {
	var sa corev1.ServiceAccount
	err := c.do(ctx, call{doing: "read the ServiceAccount " + ref.String(), method: http.MethodGet, path: pathOf("v1", ref.Namespace, "serviceaccounts", ref.Name)}, &sa)
	if err != nil {
		return Account{}, err
	}
	account := Account{Ref: Ref{sa.Namespace, sa.Name, string(sa.UID)}, version: sa.ResourceVersion, finalizers: sa.Finalizers}
	sa.ObjectMeta = metav1.ObjectMeta{Namespace: sa.Namespace, Name: sa.Name, Labels: sa.Labels, Annotations: sa.Annotations, OwnerReferences: sa.OwnerReferences}
	account.Manifest, err = json.Marshal(sa)
	return account, err
}

// RecreateAccount implements Writer.
func (c *Client) RecreateAccount(ctx context.Context, old Account) error {
	now, err := c.Account(ctx, old.Ref)
	if err == nil && now.UID == old.UID {
		old, err = now, c.deleteAccount(ctx, now)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err = c.createAccount(ctx, old, nil); errors.Is(err, ErrConflict) {
		err = lifecycleRetry(func() error { return c.refillAccount(ctx, old) })
	}
	return incident.WithHint(err, "the old one is deleted, and the case holds its manifest: resume with the same approval to finish")
}

func (c *Client) createAccount(ctx context.Context, a Account, query url.Values) error {
	return c.do(ctx, call{doing: "create the ServiceAccount " + a.String(), method: http.MethodPost,
		path: pathOf("v1", a.Namespace, "serviceaccounts"), query: query, body: a.Manifest}, nil)
}

// deleteAccount first makes sure that it could be made again.
func (c *Client) deleteAccount(ctx context.Context, a Account) error {
	if len(a.finalizers) > 0 {
		return incident.WithHint(fmt.Errorf("cannot recreate the ServiceAccount %s: it has the finalizer %s", a, a.finalizers[0]),
			"have its owner recreate it, or remove the finalizer and resume")
	}
	dry, path := url.Values{"dryRun": {"All"}}, pathOf("v1", a.Namespace, "serviceaccounts", a.Name)
	if err := c.createAccount(ctx, a, dry); err != nil && !errors.Is(err, ErrConflict) {
		return err
	}
	if err := c.do(ctx, call{doing: "change the ServiceAccount " + a.String(), method: http.MethodPatch, path: path, query: dry,
		body: lifecycleFields{}, contentType: "application/merge-patch+json"}, nil); err != nil {
		return err
	}
	return c.do(ctx, call{doing: "delete the ServiceAccount " + a.String(), method: http.MethodDelete, path: path,
		body: lifecycleFields{"preconditions": lifecycleFields{"uid": a.UID}}}, nil)
}

// refillAccount is for one that a controller made first, as it does a bare "default".
func (c *Client) refillAccount(ctx context.Context, old Account) error {
	now, err := c.Account(ctx, old.Ref)
	if err != nil {
		return err
	}
	if now.UID == old.UID {
		return fmt.Errorf("the ServiceAccount %s is still being deleted", old)
	}
	var fields lifecycleFields
	if err := json.Unmarshal(old.Manifest, &fields); err != nil {
		return err
	}
	return c.lifecyclePatch(ctx, "restore the ServiceAccount "+old.String(), pathOf("v1", old.Namespace, "serviceaccounts", old.Name), now.version, fields)
}

// Keeps reports whether a has every label, annotation and setting of old.
func (a Account) Keeps(old Account) bool {
	var have, want any
	return json.Unmarshal(a.Manifest, &have) == nil && json.Unmarshal(old.Manifest, &want) == nil && accountCovers(have, want)
}

func accountCovers(have, want any) bool {
	switch want := want.(type) {
	case lifecycleFields:
		fields, _ := have.(lifecycleFields)
		for key, value := range want {
			// The token controller keeps the list of secrets.
			if key != "secrets" && !accountCovers(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		for _, value := range want {
			if !slices.ContainsFunc(items, func(item any) bool { return accountCovers(item, value) }) {
				return false
			}
		}
		return true
	}
	return have == want
}
