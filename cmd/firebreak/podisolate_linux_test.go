package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"firebreak/internal/imagetest"
	"firebreak/internal/kubetest"
	"firebreak/internal/testbox"
)

const (
	isolateLabel = "firebreak/isolated"
	// isolateBook has the step alone, so that nothing else changes the pod.
	isolateBook = `version: 1
name: isolate
phases:
  - id: triage
    steps: [{id: pod, uses: pod}]
  - id: contain
    needs: [triage]
    steps: [{id: pod-isolate, uses: pod-isolate}]
`
)

type isolateLab struct {
	*kubetest.Cluster
	t *testing.T
}

func isolateStart(t *testing.T, options kubetest.Options) *isolateLab {
	if !testbox.Enter(t, testbox.Kubernetes, testbox.Nft) {
		return nil
	}
	return &isolateLab{kubetest.Start(t, options), t}
}

// check runs one part of a test in the shared cluster.
func (l *isolateLab) check(name string, f func(t *testing.T, l *isolateLab)) {
	l.t.Run(name, func(t *testing.T) { f(t, &isolateLab{l.Cluster, t}) })
}

func (l *isolateLab) file(text string) string {
	path := filepath.Join(l.t.TempDir(), "file.yaml")
	must(l.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (l *isolateLab) args(kubeconfig, pod string, more ...string) []string {
	return append([]string{"run", l.file(isolateBook), "--yes", "--assume-compromised", "--kubeconfig", kubeconfig, "--pod", "default/" + pod}, more...)
}

func (l *isolateLab) isolate(pod string, more ...string) *result {
	l.t.Helper()
	return firebreak(l.t, l.args(l.Kubeconfig, pod, more...)...)
}

func (l *isolateLab) undo(r *result) *result {
	l.t.Helper()
	return firebreak(l.t, "undo", r.dir(), "--step", "pod-isolate").want(0, "in_force", "[]")
}

func (l *isolateLab) get(object, path string) string {
	l.t.Helper()
	return l.Kubectl(l.t, "get", object, "--output=jsonpath="+path)
}

// labelled checks all of a pod's labels but the mark, and whether it has that.
func (l *isolateLab) labelled(pod string, marked bool, want map[string]string) {
	l.t.Helper()
	got := map[string]string{}
	if text := l.get("pod/"+pod, "{.metadata.labels}"); text != "" {
		must(l.t, json.Unmarshal([]byte(text), &got))
	}
	_, has := got[isolateLabel]
	if delete(got, isolateLabel); has != marked || !maps.Equal(got, want) {
		l.t.Fatalf("the pod %s has the labels %v, marked %v; want %v, marked %v", pod, got, has, want, marked)
	}
}

// denies returns the names of firebreak's policies of one resource for a pod.
func (l *isolateLab) denies(resource, pod string) []string {
	return strings.Fields(l.get(resource, `{.items[?(@.metadata.annotations.firebreak/pod=="default/`+pod+`")].metadata.name}`))
}

func (l *isolateLab) versions(pod string) string {
	return l.get("pod/"+pod, "{.metadata.labels}{.metadata.annotations}{.spec.ephemeralContainers[*].name}") +
		l.get("networkpolicies.networking.k8s.io", "{.items[*].metadata.resourceVersion}")
}

func isolatePod(name, labels, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s}}, spec: {%s containers: [{name: agent, image: %q}]}}\n",
		name, labels, spec, imagetest.Agent)
}

func isolateService(name, selector string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {%s}, ports: [{port: 8080}]}}\n", name, selector)
}

func isolatePolicy(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}, spec: {policyTypes: [Ingress, Egress], %s}}\n", name, spec)
}

func isolateWorkload(kind, name, spec string) string {
	version, selector, restart := "apps/v1", "selector: {matchLabels: {app: "+name+"}},", "Always"
	if kind == "Job" {
		version, selector, restart = "batch/v1", "", "Never"
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s %s template: {metadata: {labels: {app: %[3]s}}, "+
		"spec: {restartPolicy: %[6]s, containers: [{name: agent, image: %[7]q}]}}}}\n", version, kind, name, spec, selector, restart, imagetest.Agent)
}

func isolateRole(user, rules string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}, %s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s}, subjects: [{kind: User, name: %[1]s}],
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}}`, user, rules)
}

// enforce stands in for a plugin: once a NetworkPolicy selects the pod's mark, it
// drops the pod's packets, or only those of new connections.
func (l *isolateLab) enforce(pod kubetest.Pod, keepOld bool) {
	match := ""
	if keepOld {
		match = "tcp flags & (syn | ack) == syn"
	}
	rules := fmt.Sprintf("add table ip plugin; add chain ip plugin pods { type filter hook prerouting priority 0; }; add rule ip plugin pods ip saddr %s %s drop", pod.IP, match)
	done := make(chan struct{})
	l.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; l.t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			mark, _ := l.Command("get", "pod", pod.Name, "--output=jsonpath={.metadata.labels.firebreak/isolated}").Output()
			if len(mark) == 0 {
				continue
			}
			selected, _ := l.Command("get", "networkpolicies.networking.k8s.io", "--output=jsonpath={.items[*].spec.podSelector.matchLabels}").Output()
			if strings.Contains(string(selected), string(mark)) {
				if out, err := exec.Command("nft", rules).CombinedOutput(); err != nil {
					l.t.Errorf("nft: %v: %s", err, out)
				}
				return
			}
		}
	}()
}

// intercept returns a kubeconfig that leads through a proxy. Before the first patch
// of a pod the proxy calls f, and passes the patch on only if f says so.
func (l *isolateLab) intercept(f func() bool) string {
	config, err := clientcmd.BuildConfigFromFlags("", l.Kubeconfig)
	must(l.t, err)
	api, err := url.Parse(kubetest.Server)
	must(l.t, err)
	proxy := httputil.NewSingleHostReverseProxy(api)
	proxy.Transport, err = rest.TransportFor(config)
	must(l.t, err)
	var called atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPatch || called.Swap(true) || f() {
			proxy.ServeHTTP(w, r)
		}
	}))
	l.t.Cleanup(server.Close)
	return l.file(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "` + server.URL + `"}}]}`)
}

func TestIsolateOnePodOfADeployment(t *testing.T) {
	l := isolateStart(t, kubetest.Options{})
	if l == nil {
		return
	}
	l.Apply(t, isolateWorkload("Deployment", "agent", "replicas: 3,")+isolateService("agent", "app: agent"))
	pods := l.WaitPods(t, "default", "app=agent", 3)
	bad := pods[0]
	l.Compromise(t, bad)
	endpoints := func() string { return " " + l.get("endpointslices", "{.items[*].endpoints[*].addresses[*]}") + " " }
	l.Eventually(t, "the Service has the pod", func() bool { return strings.Contains(endpoints(), " "+bad.IP+" ") })
	before := l.versions(bad.Name)
	l.isolate(bad.Name, "--dry-run").want(3, "pod-isolate", "planned").says("ephemeral container from busybox", "Service agent")
	l.isolate(bad.Name, "--config", l.file("version: 1\nprotect: ['workload:agent']")).want(3, "pod-isolate", "skipped").says("protect list")
	if l.versions(bad.Name) != before {
		t.Fatal("a dry run, or a run on a protected pod, changed something")
	}

	r := l.isolate(bad.Name).want(1, "pod-isolate", "unproved", "contained", "unproved").
		says("so the network plugin does not enforce", "--approve pod-block", "--approve pod-scale", "same flaw and secrets", "tcp "+l.Outside.Addr)
	if strings.Contains(r.stdout, "no trustworthy probe") {
		r.fail("the probe did not work")
	}
	l.Outside.Flowing(t, bad.IP)
	l.WaitPods(t, "default", "app=agent", 3)
	l.Eventually(t, "the pod leaves its Service and its ReplicaSet", func() bool {
		return !strings.Contains(endpoints(), " "+bad.IP+" ") && l.get("pod/"+bad.Name, "{.metadata.ownerReferences}") == ""
	})
	for _, neighbour := range pods[1:] {
		imagetest.Serving(t, neighbour.IP)
		if !strings.Contains(endpoints(), " "+neighbour.IP+" ") {
			t.Errorf("%s left the Service", neighbour.Name)
		}
	}
	deny := l.denies("networkpolicies", bad.Name)[0]
	if got := l.Kubectl(t, "get", "pods", "--output=name", "--selector",
		isolateLabel+"="+l.get("networkpolicy/"+deny, "{.spec.podSelector.matchLabels.firebreak/isolated}")); got != "pod/"+bad.Name {
		t.Errorf("the deny selects %q", got)
	}

	before = l.versions(bad.Name)
	firebreak(t, "resume", r.dir(), "--yes").want(1, "pod-isolate", "unproved", "changed", "false").says("does not enforce")
	l.isolate(bad.Name).want(3, "pod-isolate", "skipped", "changed", "false").says("has already isolated")
	firebreak(t, "undo", r.dir())
	if after := l.versions(bad.Name); after != before {
		t.Fatalf("a resume, a second case or a plain undo changed\n%s\ninto\n%s", before, after)
	}

	// With this, the ReplicaSet finds its surplus among the others.
	l.Kubectl(t, "annotate", "pod", bad.Name, "controller.kubernetes.io/pod-deletion-cost=100")
	l.undo(r).says("as surplus")
	l.Eventually(t, "the pod is back, and its probe has ended", func() bool {
		return strings.Contains(endpoints(), " "+bad.IP+" ") && l.get("pod/"+bad.Name, "{.metadata.ownerReferences[0].kind}") == "ReplicaSet" &&
			l.get("pod/"+bad.Name, "{.status.ephemeralContainerStatuses[0].state.terminated.exitCode}") == "0"
	})
	if left := l.denies("networkpolicies", bad.Name); len(left) > 0 {
		t.Errorf("undo left %v", left)
	}
}

func TestIsolateEachKindOfController(t *testing.T) {
	l := isolateStart(t, kubetest.Options{})
	if l == nil {
		return
	}
	l.Apply(t, isolateWorkload("StatefulSet", "statefulset", "")+isolateWorkload("DaemonSet", "daemonset", "")+isolateWorkload("Job", "job", "")+
		isolatePod("onhost", "app: onhost", "hostNetwork: true,")+isolateService("onhost", "app: onhost"))
	// With no right to exec or to add a probe, the pod is isolated all the same.
	user := l.KubeconfigFor(t, "ann", isolateRole("ann", `{apiGroups: ["", networking.k8s.io], resources: [pods, networkpolicies], verbs: [create, patch, delete]}`))
	for _, kind := range []string{"StatefulSet", "DaemonSet", "Job"} {
		l.check(kind, func(t *testing.T, l *isolateLab) {
			selector := "app=" + strings.ToLower(kind)
			pod := l.WaitPods(t, "default", selector, 1)[0]
			r := firebreak(t, l.args(user, pod.Name)...).want(1, "pod-isolate", "unproved").says("no trustworthy probe", "cannot add a probe", "--approve pod-scale")
			l.Eventually(t, "the controller lets go", func() bool {
				return l.get("pod/"+pod.Name, "{.metadata.ownerReferences}{.metadata.finalizers}") == ""
			})
			if kind == "StatefulSet" {
				r.says("one pod short")
			} else {
				l.WaitPods(t, "default", selector+",!"+isolateLabel, 1)
			}
			if !l.Running(t, pod.ContainerID) {
				t.Fatal("the isolated pod has ended")
			}
			if l.undo(r); kind == "StatefulSet" {
				l.Eventually(t, "it is adopted", func() bool { return l.get("pod/"+pod.Name, "{.metadata.ownerReferences[0].kind}") == kind })
			}
		})
	}
	l.check("a bare pod on the host's network", func(t *testing.T, l *isolateLab) {
		pod := l.WaitPods(t, "default", "app=onhost", 1)[0]
		l.Apply(t, isolateService("manual", "")+`---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: manual, labels: {kubernetes.io/service-name: manual}},
 addressType: IPv4, endpoints: [{addresses: [`+pod.IP+`]}]}`)
		l.isolate("onhost", "--allow-egress", imagetest.OutsideIP).want(1, "pod-isolate", "unproved").
			says("policies do not apply", "manual, which has no selector", "--allow-egress does not apply")
		l.labelled("onhost", true, nil)
	})
}

func TestIsolateIsProvedOnlyWhereThePluginHolds(t *testing.T) {
	l := isolateStart(t, kubetest.Options{})
	if l == nil {
		return
	}
	l.Apply(t, isolatePod("held", "app: held", "")+isolatePod("old", "app: old", "")+isolatePod("allowed", "app: allowed", "")+
		isolatePod("meddler", "app: meddler", "shareProcessNamespace: true,")+isolatePod("late", "app: late", ""))
	pod := func(l *isolateLab, name string) kubetest.Pod { return l.WaitPods(l.t, "default", "app="+name, 1)[0] }
	l.check("it drops everything", func(t *testing.T, l *isolateLab) {
		bad := pod(l, "held")
		l.Compromise(t, bad)
		l.enforce(bad, false)
		l.isolate(bad.Name).want(0, "pod-isolate", "proved", "contained", "proved").says("the network policy holds", "1 left resending")
		l.Outside.Silent(t, bad.IP)
		imagetest.Serving(t, pod(l, "old").IP)
	})
	l.check("it lets old connections live", func(t *testing.T, l *isolateLab) {
		bad := pod(l, "old")
		l.Compromise(t, bad)
		l.enforce(bad, true)
		l.isolate(bad.Name).want(1, "pod-isolate", "unproved").says("still open: tcp "+l.Outside.Addr, "--approve pod-block")
		l.Outside.Flowing(t, bad.IP)
	})
	l.check("it is late, and a resume has the baseline", func(t *testing.T, l *isolateLab) {
		bad := pod(l, "late")
		r := l.isolate(bad.Name).want(1, "pod-isolate", "unproved")
		l.enforce(bad, false)
		firebreak(t, "resume", r.dir()).want(0, "pod-isolate", "proved", "changed", "false")
	})
	l.check("the pod could falsify a probe", func(_ *testing.T, l *isolateLab) {
		l.enforce(pod(l, "meddler"), false)
		l.isolate("meddler").want(1, "pod-isolate", "unproved").says("could falsify a probe")
	})
	l.check("another policy allows", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePolicy("web", "podSelector: {}, egress: [{ports: [{port: 80}]}]"))
		l.enforce(pod(l, "allowed"), false)
		l.isolate("allowed").want(1, "pod-isolate", "unproved").says("other traffic is still allowed by NetworkPolicy web")
	})
}

func TestIsolateRestsOnTheNodesBlockOnlyWhileThatHolds(t *testing.T) {
	s := helperEnter(t)
	if s == nil {
		return
	}
	l := &isolateLab{s.Cluster, t}
	l.Apply(t, isolatePod("agent", "app: agent", ""))
	bad := s.compromised("default", "agent")
	book := l.file(strings.Replace(isolateBook, "uses: pod-isolate}", "uses: pod-isolate}, {id: pod-block, uses: pod-block}", 1))
	r := s.firebreak("run", book, "--pod", "default/agent", "--assume-compromised", "--yes", "--keep", "--approve", "pod-block").
		want(0, "pod-isolate", "proved", "pod-block", "proved", "contained", "proved").says("block on the node holds", "was not shown to hold it")
	l.Outside.Silent(t, bad.IP)
	s.firebreak("undo", r.dir(), "--step", "pod-block")
	l.Outside.Flowing(t, bad.IP)
	s.firebreak("resume", r.dir()).want(1, "pod-isolate", "unproved", "contained", "unproved").says("does not enforce")
}

func isolateCRD(group, version, kind, scope string) string {
	plural := strings.TrimSuffix(strings.ToLower(kind), "y") + "ies"
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: %s.%s, annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}},
 spec: {group: %[2]s, scope: %[5]s, names: {plural: %[1]s, kind: %[4]s}, versions: [{name: %[3]s, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}]}}
`, plural, group, version, kind, scope)
}

func TestIsolateAgainstTheAPI(t *testing.T) {
	l := isolateStart(t, kubetest.Options{APIOnly: true})
	if l == nil {
		return
	}
	const plain = "networkpolicies.networking.k8s.io"
	web := map[string]string{"app": "web"}
	l.Apply(t, isolateService("web", "app: web"))

	l.check("undo leaves what is not ours", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("a", "app: web, role: db, team: x", "")+isolatePolicy("allow-all", "podSelector: {}, ingress: [{}], egress: [{}]")+
			isolatePolicy("db", "podSelector: {matchLabels: {role: db}}, ingress: [{}]")+isolatePolicy("firebreak-isolate-a", "podSelector: {}"))
		theirs := l.get(plain, "{.items[*].metadata.resourceVersion}")
		r := l.isolate("a").want(1, "pod-isolate", "unproved").says("overrides an allow: NetworkPolicy allow-all\"")
		l.labelled("a", true, map[string]string{"team": "x"})
		l.Kubectl(t, "label", "pod", "a", "role=cache", "new=yes")
		l.undo(r).says("role=cache")
		l.labelled("a", false, map[string]string{"app": "web", "role": "cache", "team": "x", "new": "yes"})
		if now := l.get(plain, "{.items[*].metadata.resourceVersion}"); now != theirs || strings.Contains(l.get("pod/a", "{.metadata.annotations}"), "firebreak") {
			t.Errorf("undo left something, or the policies went from %s to %s", theirs, now)
		}
		l.Kubectl(t, "delete", plain, "--all")
	})
	l.check("a policy of the very name", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("b", "app: web", ""))
		r := l.isolate("b")
		name := l.denies(plain, "b")[0]
		l.Kubectl(t, "delete", plain, name)
		l.Apply(t, isolatePolicy(name, "podSelector: {matchLabels: {their: own}}"))
		firebreak(t, "resume", r.dir(), "--yes").want(1, "pod-isolate", "failed").says("not this case's")
		l.undo(r)
		l.labelled("b", false, web)
		if got := l.get(plain+"/"+name, "{.spec.podSelector.matchLabels.their}"); got != "own" {
			t.Errorf("the user's policy selects %q", got)
		}
	})
	l.check("a deny that was opened is made again", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("c", "app: web", ""))
		r := l.isolate("c")
		deny := plain + "/" + l.denies(plain, "c")[0]
		l.Kubectl(t, "patch", deny, "--type=merge", `--patch={"spec": {"egress": [{}]}}`)
		firebreak(t, "resume", r.dir(), "--yes").want(1, "pod-isolate", "unproved", "changed", "true")
		if rules := l.get(deny, "{.spec.egress}"); rules != "" {
			t.Errorf("it still allows %s", rules)
		}
		l.undo(r)
		l.labelled("c", false, web)
	})
	l.check("a label that keeps it out of an allow stays", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("d", "app: web", "")+
			isolatePolicy("others", "podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}, egress: [{}]"))
		l.isolate("d").says("stays in Service web")
		l.labelled("d", true, web)
		l.Kubectl(t, "delete", plain, "others")
	})
	l.check("a 403", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("e", "app: web", ""))
		user := l.KubeconfigFor(t, "bob", isolateRole("bob", `{apiGroups: [""], resources: [pods], verbs: [patch]}`))
		firebreak(t, l.args(user, "e")...).want(1, "pod-isolate", "failed", "contained", "no").says("cannot create the NetworkPolicy", "firebreak doctor")
		l.labelled("e", false, web)
	})
	l.check("a crash between the two calls", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("f", "app: web", ""))
		dir, started := filepath.Join(t.TempDir(), "case"), make(chan *os.Process, 1)
		cmd := command(l.args(l.intercept(func() bool { return (<-started).Kill() != nil }), "f", "--headless", "--case", dir)...)
		must(t, cmd.Start())
		started <- cmd.Process
		_ = cmd.Wait()
		l.labelled("f", false, web)
		half := l.denies(plain, "f")
		r := firebreak(t, "resume", dir, "--yes").want(1, "pod-isolate", "unproved")
		l.labelled("f", true, nil)
		if whole := l.denies(plain, "f"); len(half) != 1 || len(whole) != 1 {
			t.Errorf("the crash left %v, and the resume %v", half, whole)
		}
		l.undo(r)
		l.labelled("f", false, web)
	})
	l.check("a pod that is replaced just before the patch", func(t *testing.T, l *isolateLab) {
		pod := l.file(isolatePod("g", "app: web", ""))
		l.Kubectl(t, "create", "--filename", pod)
		kubeconfig := l.intercept(func() bool { return l.Command("replace", "--force", "--filename", pod).Run() == nil })
		r := firebreak(t, l.args(kubeconfig, "g")...).want(1, "pod-isolate", "failed").says("has been replaced")
		firebreak(t, "resume", r.dir(), "--yes").says("the new one is left alone")
		firebreak(t, "undo", r.dir()).want(0)
		l.labelled("g", false, web)
		if left := l.denies(plain, "g"); len(left) > 0 {
			t.Errorf("a plain undo left %v", left)
		}
	})

	l.Apply(t, isolateCRD("cilium.io", "v2", "CiliumNetworkPolicy", "Namespaced")+isolateCRD("projectcalico.org", "v3", "NetworkPolicy", "Namespaced")+
		isolateCRD("policy.networking.k8s.io", "v1alpha2", "ClusterNetworkPolicy", "Cluster")+isolateCRD("policy.networking.k8s.io", "v1alpha1", "AdminNetworkPolicy", "Cluster"))
	l.Kubectl(t, "wait", "--for=condition=Established", "crd", "--all")
	l.check("true denies", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("h", "app: web", ""))
		r := l.isolate("h").want(1, "pod-isolate", "unproved")
		mark := l.get("pod/h", "{.metadata.labels.firebreak/isolated}")
		const admin = "{.spec.tier}{.spec.priority} {.spec.subject.pods.podSelector.matchLabels.*} {.spec.ingress[0].action} {.spec.egress[0].action} {.spec.egress[0].to[1].networks[*]}"
		kinds := map[string][2]string{
			"ciliumnetworkpolicies":             {"{.spec.endpointSelector.matchLabels.*} {.spec.ingressDeny[0].fromEntities[0]} {.spec.egressDeny[0].toEntities[0]}", mark + " all all"},
			"networkpolicies.projectcalico.org": {"{.spec.order} {.spec.selector} {.spec.ingress[0].action} {.spec.egress[0].action}", "0 firebreak/isolated == '" + mark + "' Deny Deny"},
			"clusternetworkpolicies":            {admin, "Admin0 " + mark + " Deny Deny 0.0.0.0/0 ::/0"},
			"adminnetworkpolicies":              {admin, "0 " + mark + " Deny Deny 0.0.0.0/0 ::/0"},
		}
		for resource, k := range kinds {
			if got := l.get(resource+"/firebreak-isolate-"+mark, k[0]); got != k[1] {
				t.Errorf("%s has %q, want %q", resource, got, k[1])
			}
		}
		l.undo(r)
		for resource := range kinds {
			if left := l.denies(resource, "h"); len(left) > 0 {
				t.Errorf("undo left the %s %v", resource, left)
			}
		}
	})
	l.check("no right to a true deny", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("i", "app: web", ""))
		user := l.KubeconfigFor(t, "cy", isolateRole("cy", `{apiGroups: ["", networking.k8s.io], resources: [pods, networkpolicies], verbs: [create, patch, delete]}`))
		r := firebreak(t, l.args(user, "i")...).want(1, "pod-isolate", "unproved").says("isolated without a CiliumNetworkPolicy")
		l.labelled("i", true, nil)
		l.undo(r)
	})
	l.check("a label that a deny needs stays", func(t *testing.T, l *isolateLab) {
		l.Apply(t, isolatePod("j", "app: api, tier: back", "")+isolateService("api", "app: api, tier: back")+`---
{apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: no-world},
 spec: {endpointSelector: {matchLabels: {"k8s:app": api}}, egressDeny: [{toEntities: [world]}]}}
---
{apiVersion: projectcalico.org/v3, kind: NetworkPolicy, metadata: {name: dns}, spec: {selector: "has(app)", egress: [{action: Allow}]}}`)
		l.isolate("j").says("overrides it: Calico NetworkPolicy dns")
		l.labelled("j", true, map[string]string{"app": "api"})
	})
}
