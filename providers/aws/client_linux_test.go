package aws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"firebreak/internal/config"
	"firebreak/internal/incident"
	"firebreak/internal/mototest"
	"firebreak/internal/testbox"
)

// nowhere is an endpoint that only a client with dialTo can reach.
const nowhere = "http://127.0.0.1:1"

func dialTo(url string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(url, "http://"))
	}
}

func writeProfiles(t *testing.T, format string, a ...any) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, fmt.Appendf(nil, format, a...), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", path)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(incident.Explain(err), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}

func TestClient(t *testing.T) {
	if !testbox.Enter(t, testbox.Moto) {
		return
	}
	m := mototest.Start(t).Front(t)
	m.Authenticate(t)
	m.Setenv(t)
	ctx := t.Context()
	run := func(name string, test func(*testing.T)) {
		m.Rule(nil)
		t.Run(name, test)
	}

	run("a role is assumed through the dialer, at the endpoint, and its source key is ours", func(t *testing.T) {
		source := m.User(t, "source")
		t.Setenv("AWS_ENDPOINT_URL", nowhere)
		t.Setenv("AWS_DEFAULTS_MODE", "standard")
		t.Setenv("AWS_REGION", "")
		writeProfiles(t, "[profile base]\naws_access_key_id=%s\naws_secret_access_key=%s\n"+
			"[profile ir]\nsource_profile=base\nrole_arn=arn:aws:iam::123456789012:role/ir\n", source.ID, source.Secret)
		m.Rule(func(c *mototest.Call) {
			if c.Action == "AssumeRole" {
				c.Reply(`<Credentials><AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>` +
					`<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>`)
			} else {
				c.Reply("<Arn>" + c.KeyID + "</Arn>")
			}
		})
		client := New(Settings{AWS: config.AWS{Profile: "ir"}, Dial: dialTo(m.URL)})
		if signer, err := client.Caller(ctx); err != nil || signer != "ASIAROLE" {
			t.Fatalf("signed by %q: %v", signer, err)
		}
		if own, err := client.OwnKeys(ctx); err != nil || !slices.Equal(own, []string{"ASIAROLE", source.ID}) {
			t.Fatalf("own keys %v: %v", own, err)
		}
	})

	run("container credentials come through the dialer", func(t *testing.T) {
		agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"AccessKeyId":"ASIATASK","SecretAccessKey":"s"}`)
		}))
		defer agent.Close()
		t.Setenv("AWS_ACCESS_KEY_ID", "")
		t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", nowhere)
		if own, err := New(Settings{Dial: dialTo(agent.URL)}).OwnKeys(ctx); err != nil || own[0] != "ASIATASK" {
			t.Fatalf("own keys %v: %v", own, err)
		}
	})

	run("without credentials it says how to give some", func(t *testing.T) {
		t.Setenv("AWS_ACCESS_KEY_ID", "")
		_, err := New(Settings{Dial: dialTo(m.URL)}).Caller(ctx)
		wantError(t, err, "aws.instance_role")
		_, err = New(Settings{AWS: config.AWS{Profile: "absent"}}).Caller(ctx)
		wantError(t, err, "--aws-profile")
	})

	run("a secret's region is never guessed", func(t *testing.T) {
		m.SetSecret(t, "app", "{}")
		t.Setenv("AWS_REGION", "")
		client := New(Settings{})
		if _, err := client.Keys(ctx, "admin"); err != nil {
			t.Fatal(err)
		}
		_, err := client.Secret(ctx, "app")
		wantError(t, err, "no region")
		if text, err := client.Secret(ctx, "arn:aws:secretsmanager:us-east-1:123456789012:secret:app"); err != nil || text != "{}" {
			t.Fatalf("by its ARN: %q, %v", text, err)
		}
		if _, err := New(Settings{AWS: config.AWS{Region: "eu-west-1"}}).Secret(ctx, "app"); !errors.Is(err, ErrNotFound) {
			t.Fatalf("in another region: %v", err)
		}
	})

	run("keys are listed across pages and throttling", func(t *testing.T) {
		calls := 0
		m.Rule(func(c *mototest.Call) {
			const page = "<AccessKeyMetadata><member><AccessKeyId>%s</AccessKeyId><Status>%s</Status></member></AccessKeyMetadata>"
			switch calls++; {
			case calls == 2:
				c.Fail(400, "Throttling", "Rate exceeded")
			case c.Form.Get("Marker") == "":
				c.Reply(fmt.Sprintf(page, "A", "Active") + "<IsTruncated>true</IsTruncated><Marker>next</Marker>")
			default:
				c.Reply(fmt.Sprintf(page, "B", "Inactive"))
			}
		})
		if keys, err := New(Settings{}).Keys(ctx, "any"); err != nil || !slices.Equal(keys, []Key{{ID: "A", Active: true}, {ID: "B"}}) {
			t.Fatalf("keys %v: %v", keys, err)
		}
	})

	run("a creation with no answer is not sent again", func(t *testing.T) {
		calls := 0
		m.Rule(func(c *mototest.Call) { calls++; c.Drop() })
		_, err := New(Settings{}).CreateKey(ctx, "admin")
		if m.Rule(nil); !errors.Is(err, ErrUnanswered) || calls != 1 {
			t.Fatalf("after %d calls: %v", calls, err)
		}
	})

	run("an empty user never means the caller", func(t *testing.T) {
		m.Rule(func(c *mototest.Call) { t.Errorf("%s was sent", c.Action) })
		client := New(Settings{})
		wantError(t, client.SetActive(ctx, "", m.Admin.ID, false), "no name")
		_, err := client.CreateKey(ctx, "")
		wantError(t, err, "no name")
	})

	run("only an answer about the pair is a verdict on it", func(t *testing.T) {
		client := New(Settings{})
		if _, err := client.Try(ctx, Pair{ID: m.Admin.ID, Secret: "wrong"}); !errors.Is(err, ErrWrongSecret) {
			t.Errorf("a wrong secret: %v", err)
		}
		if _, err := client.Try(ctx, Pair{ID: "AKIAUNKNOWNUNKNOWN00", Secret: "any"}); !errors.Is(err, ErrRefused) {
			t.Errorf("an unknown key: %v", err)
		}
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		m.Rule(func(c *mototest.Call) { c.Fail(403, "SignatureDoesNotMatch", "Signature expired") })
		_, err := New(Settings{}).Try(ctx, Pair{ID: m.Admin.ID, Secret: m.Admin.Secret})
		if err == nil || errors.Is(err, ErrWrongSecret) || errors.Is(err, ErrRefused) {
			t.Errorf("a wrong clock: %v", err)
		}
	})

	run("a server that never answers meets the deadline", func(t *testing.T) {
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer silent.Close()
		t.Setenv("AWS_ENDPOINT_URL", "http://"+silent.Addr().String())
		client := New(Settings{})
		client.timeout = 100 * time.Millisecond
		_, err = client.Caller(ctx)
		wantError(t, err, "deadline")
		_, err = client.Try(ctx, Pair{ID: "id", Secret: "secret"})
		wantError(t, err, "deadline")
	})
}

// A box turns the metadata service off for everyone, so this looks at the SDK's options.
func TestMetadataServiceIsOffUnlessAsked(t *testing.T) {
	for _, asked := range []bool{false, true} {
		var got sdkconfig.LoadOptions
		for _, set := range (Settings{AWS: config.AWS{InstanceRole: asked}}).options() {
			if err := set(&got); err != nil {
				t.Fatal(err)
			}
		}
		if off := got.EC2IMDSClientEnableState == imds.ClientDisabled; off == asked {
			t.Errorf("with InstanceRole %v, off is %v", asked, off)
		}
	}
}
