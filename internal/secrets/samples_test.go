package secrets

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

// Every token is made up, and is joined from parts so that scanners pass it by.
var (
	noise       = "q7Zt4Lm9Xw2Rb8Kd" + "5Hn3Vc6Jp1Fs0GyU"
	awsID       = "AKIA" + "Q7ZT4LM9XW2RB8KD"
	awsTempID   = "ASIA" + "H5N3VC6JP1FS0GYU"
	awsSecret   = "/e8Tz+Wk" + noise
	awsSecret2  = noise + "u4/Bn+Ya"
	awsToken    = "IQoJb3Jp" + "Z2lu" + noise + noise + "=="
	openaiKey   = "sk-" + "proj-" + noise + "_" + noise
	claudeKey   = "sk-" + "ant-api03-" + noise
	githubToken = "gh" + "p_" + noise + "a1B2"
	slackToken  = "xox" + "b-1234567-" + noise
	hfToken     = "hf" + "_" + noise + "ab"
	kubeToken   = b64url(`{"alg":"RS256"}`) + "." + b64url(`{"sub":"system:serviceaccount:prod:agent"}`) + "." + noise
	keyLines    = []string{noise + awsSecret2[8:], awsSecret[:32] + noise, "Zm9vYmFyYmF6cQ=="}
	privateKey  = "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Join(keyLines, "\n") + "\n-----END " + "PRIVATE KEY-----"
)

func b64(s string) string    { return base64.StdEncoding.EncodeToString([]byte(s)) }
func b64url(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }

func assertFound(t *testing.T, got []Found, want ...Found) {
	t.Helper()
	show := func(found []Found) (out string) {
		for _, f := range found {
			out += fmt.Sprintf("\n\t%q %s %q id=%q value=%q more=%q", f.Name, f.Kind, f.Source, f.ID, f.Value, f.More)
		}
		return out
	}
	if show(got) != show(want) {
		t.Errorf("got%s\nwant%s", show(got), show(want))
	}
}
