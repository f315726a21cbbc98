package kube

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"firebreak/internal/config"
	"firebreak/internal/testbox"
)

func TestOnlyA401IsATokensRefusal(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub": "system:serviceaccount:ml:agent"}`)) + ".c2ln"
	type answer struct {
		status int
		user   string
	}
	answers := make(chan answer, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != selfReviewPath || r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("Impersonate-User") != "" {
			t.Errorf("%s was sent %v", r.URL, r.Header)
			return
		}
		a := <-answers
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(a.status)
		fmt.Fprintf(w, `{"status": {"userInfo": {"username": %q}}}`, a.user)
	}))
	kubeconfig := filepath.Join(t.TempDir(), "config")
	testbox.Must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}],
		"users": [{"name": "u", "user": {"token": "responder", "as": "admin"}}]}`, server.URL), 0o600))
	client := New(Settings{Kube: config.Kube{Config: kubeconfig}})
	try := func(token string) string {
		switch err := client.TryToken(t.Context(), token); {
		case err == nil:
			return "accepted"
		case errors.Is(err, ErrTokenRefused):
			return "refused"
		}
		return "unknown"
	}
	for a, want := range map[answer]string{
		{201, "system:serviceaccount:ml:agent"}: "accepted", {401, ""}: "refused",
		{201, "a-proxy"}: "unknown", {403, ""}: "unknown", {500, ""}: "unknown", {307, ""}: "unknown",
	} {
		answers <- a
		if got := try(token); got != want {
			t.Errorf("%v: %s, want %s", a, got, want)
		}
	}
	if got := try("another-service's-secret"); got != "unknown" {
		t.Errorf("what is no service account's token: %s", got)
	}
	server.Close()
	if got := try(token); got != "unknown" {
		t.Errorf("with no server: %s", got)
	}
}
