package kube

import (
	"encoding/json"
	"testing"
)

func TestIsolationEvaluatesCalicoSelectors(t *testing.T) {
	for selector, want := range map[string]bool{
		"": true, "all()": true, "!all()": false, "global()": false,
		"app == 'web'": true, `app == "db"`: false, "none == ''": false, "none != 'x'": true, "app != 'web'": false,
		"has(a.b/c)": true, "!has(app)": false, "app in {'db', 'web'}": true, "app in {}": false, "none not in {'x'}": true,
		"app starts with 'w' && app ends with 'b' && app contains 'e'": true, "app contains '&&'": false,
		"has(app) || has(x) && has(y)": true, "(has(app) || has(x)) && has(y)": false,
		// What cannot be read selects, so that its policy is named.
		"app ~ 'db'": true, "app in {'db'": true, "(has(x)": true, "has(x) y": true,
	} {
		if got := isolationCalicoMatch(selector, map[string]string{"app": "web", "a.b/c": ""}); got != want {
			t.Errorf("%s is %v", selector, got)
		}
	}
}

func TestIsolationFindsThePoliciesThatAllow(t *testing.T) {
	subject := isolationSubject{Pod{Ref: Ref{Namespace: "shop"}}, map[string]string{"env": "prod"}}
	for _, c := range []struct {
		read   func(isolationStored, isolationSubject) ([]Policy, error)
		object string
		want   bool
	}{
		{isolationReadPlain, `{"spec": {"podSelector": {}, "policyTypes": ["Egress"], "egress": [{}]}}`, true},
		{isolationReadPlain, `{"spec": {"podSelector": {}, "policyTypes": ["Ingress"], "egress": [{}]}}`, false},
		{isolationReadCilium, `{"specs": [{"endpointSelector": {"matchLabels": {"k8s:io.kubernetes.pod.namespace": "shop"}}, "egress": [{"toEntities": ["all"]}]}]}`, true},
		{isolationReadCilium, `{"spec": {"endpointSelector": {}, "egress": [{}]}}`, false},
		{isolationReadCilium, `{"spec": {"nodeSelector": {}, "egress": [{"toEntities": ["all"]}]}}`, false},
		{isolationReadCalico, `{"spec": {"namespaceSelector": "env == 'prod'", "ingress": [{"action": "Allow"}]}}`, true},
		{isolationReadCalico, `{"spec": {"namespaceSelector": "env == 'dev'", "ingress": [{"action": "Allow"}]}}`, false},
		{isolationReadAdmin, `{"spec": {"tier": "Admin", "subject": {"namespaces": {}}, "egress": [{"action": "Accept"}]}}`, true},
		{isolationReadAdmin, `{"spec": {"tier": "Baseline", "subject": {"namespaces": {}}, "egress": [{"action": "Accept"}]}}`, false},
		{isolationReadAdmin, `{"spec": {"subject": {"pods": {"namespaceSelector": {}, "podSelector": {"matchLabels": {"app": "db"}}}}, "egress": [{"action": "Allow"}]}}`, false},
	} {
		var stored isolationStored
		if err := json.Unmarshal([]byte(c.object), &stored); err != nil {
			t.Fatal(err)
		}
		found, err := c.read(stored, subject)
		if got := len(found) == 1 && found[0].Allows() && found[0].Selects(map[string]string{"app": "web"}); err != nil || got != c.want {
			t.Errorf("%s allows: %v, %v", c.object, got, err)
		}
	}
}
