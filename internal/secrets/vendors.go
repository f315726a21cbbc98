package secrets

import (
	"encoding/base64"
	"strings"
	"sync"
)

// vendor is a token that its prefix gives away.
type vendor struct {
	prefix string
	least  int // characters after the prefix
	body   func(byte) bool
	kind   Kind
	common bool // the prefix also occurs in ordinary names, so the rest must look generated
}

// A longer prefix comes before a shorter one that it starts with.
var vendors = []vendor{
	{"sk-ant-", 16, isToken, Anthropic, false},
	{"sk-proj-", 16, isToken, OpenAI, false},
	{"sk-svcacct-", 16, isToken, OpenAI, false},
	{"sk-admin-", 16, isToken, OpenAI, false},
	{"sk-or-", 20, isToken, Generic, true},
	{"sk-lf-", 20, isToken, Generic, true},
	{"sk-", 20, isToken, OpenAI, true},
	{"sk_live_", 16, isAlnum, Generic, false},
	{"sk_test_", 16, isAlnum, Generic, true},
	{"rk_live_", 16, isAlnum, Generic, false},
	{"ghp_", 20, isAlnum, GitHub, false},
	{"gho_", 20, isAlnum, GitHub, false},
	{"ghu_", 20, isAlnum, GitHub, false},
	{"ghs_", 20, isDotted, GitHub, true},
	{"ghr_", 20, isAlnum, GitHub, false},
	{"github_pat_", 30, isToken, GitHub, false},
	{"glpat-", 20, isDotted, GitLab, false},
	{"xoxb-", 16, isToken, Slack, false},
	{"xoxp-", 16, isToken, Slack, false},
	{"xoxa-", 16, isToken, Slack, false},
	{"xoxe-", 16, isToken, Slack, false},
	{"xapp-", 16, isToken, Slack, true},
	{"hooks.slack.com/services/", 20, isBase64, Slack, false},
	{"hf_", 30, isAlnum, HuggingFace, false},
	{"AIza", 35, isToken, GoogleAPI, false},
	{"ya29.", 20, isDotted, Generic, false},
	{"GOCSPX-", 20, isToken, Generic, false},
	{"npm_", 36, isAlnum, Registry, true},
	{"pypi-AgE", 40, isToken, Registry, false},
	{"dckr_pat_", 20, isToken, Registry, false},
	{"gsk_", 40, isAlnum, Generic, true},
	{"xai-", 40, isAlnum, Generic, true},
	{"pplx-", 40, isAlnum, Generic, true},
	{"tvly-", 24, isToken, Generic, true},
	{"lsv2_", 30, isToken, Generic, true},
	{"pcsk_", 30, isToken, Generic, true},
	{"hvs.", 24, isToken, Generic, true},
	{"AGE-SECRET-KEY-1", 50, isAlnum, PrivateKey, false},
	{"IQoJb3JpZ2lu", 40, isPadded, AWSSession, false},
	{"FwoGZXIvYXdz", 40, isPadded, AWSSession, false},
	{"eyJ", 20, isDotted, Generic, false},
}

func isPadded(c byte) bool { return isBase64(c) || c == '=' }

// vendorStarts marks the first two bytes of every prefix.
var vendorStarts = sync.OnceValue(func() *[256][128]bool {
	var starts [256][128]bool
	for _, v := range vendors {
		starts[v.prefix[0]][v.prefix[1]] = true
	}
	return &starts
})

// vendorToken matches a token that starts at i.
func vendorToken(s string, i int) hit {
	for n := range vendors {
		v := &vendors[n]
		if v.prefix[0] != s[i] || !strings.HasPrefix(s[i:], v.prefix) {
			continue
		}
		// A short prefix turns up by chance inside words and base64.
		if (v.common || len(v.prefix) < 5 && !strings.HasPrefix(v.prefix, "gh")) && !startsWord(s, i) {
			continue
		}
		body := i + len(v.prefix)
		// A first look, so that a long run of near misses is not read over and over.
		head := s[body:skip(s[:min(len(s), body+256)], body, v.body)]
		if len(head) < v.least || v.common && !generated(head) {
			continue
		}
		if v.prefix == "eyJ" {
			return jwt(s, i)
		}
		end := body + len(strings.TrimRight(s[body:skip(s, body, v.body)], "."))
		return hit{start: i, end: end, kind: v.kind}
	}
	return hit{}
}

// jwt matches a JSON web token, and names the service account of a Kubernetes one.
func jwt(s string, i int) hit {
	dot := skip(s[:min(len(s), i+2048)], i, isToken)
	if !strings.HasPrefix(s[dot:], ".ey") && !strings.HasPrefix(s[dot:], ".ew") {
		return hit{}
	}
	end := skip(s, dot+1, isToken)
	claims, _ := base64.RawURLEncoding.DecodeString(s[dot+1 : end]) // of a cut token, the start will do
	if at(s, end) == '.' && isToken(at(s, end+1)) {
		end = skip(s, end+1, isToken)
	}
	h := hit{start: i, end: end, kind: Generic}
	if _, account, ok := strings.Cut(string(claims), `"system:serviceaccount:`); ok {
		h.kind = KubeToken
		h.id = "system:serviceaccount:" + account[:skip(account, 0, func(c byte) bool { return isDotted(c) || c == ':' })]
	}
	return h
}

// kindOf goes by the value's shape first, and then by its name.
func kindOf(name, value string) Kind {
	h := vendorToken(value+" ", 0)
	switch {
	case h.end == 0:
		return kindByName(name)
	case h.kind == OpenAI && containsAny(strings.ToLower(name), "deepseek", "litellm", "moonshot", "dashscope", "stability"):
		return Generic // they issue sk- keys too
	}
	return h.kind
}
