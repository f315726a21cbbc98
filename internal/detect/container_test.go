package detect

import (
	"slices"
	"strings"
	"testing"

	"firebreak/internal/incident"
)

func TestEachRuntimesCgroupNamesItsContainerAndPod(t *testing.T) {
	id, other := strings.Repeat("ab", 32), strings.Repeat("cd", 32)
	const uid, escaped = "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0", "0f1e2d3c_4b5a_6978_8796_a5b4c3d2e1f0"
	const slice = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" + escaped + ".slice/"
	for _, c := range []struct{ cgroup, own, runtime, id, pod string }{
		{cgroup: "/docker/" + id, runtime: "docker", id: id},
		{cgroup: "/system.slice/docker-" + id + ".scope", runtime: "docker", id: id},
		{cgroup: "/kubepods/besteffort/pod" + uid + "/" + id, id: id, pod: uid},
		{cgroup: "/kubepods/pod" + other[:32] + "/crio-" + id, runtime: "cri-o", id: id, pod: other[:32]},
		{cgroup: slice + "cri-containerd-" + id + ".scope", runtime: "containerd", id: id, pod: uid},
		{cgroup: slice + "crio-" + id + ".scope/container", runtime: "cri-o", id: id, pod: uid},
		{cgroup: "/system.slice/containerd.service/kubepods-burstable-pod" + escaped + ".slice:cri-containerd:" + id, runtime: "containerd", id: id, pod: uid},
		{cgroup: "/machine.slice/libpod-" + id + ".scope", runtime: "podman", id: id},
		{cgroup: "/../../docker/" + id, runtime: "docker", id: id},
		{cgroup: "/docker/" + id + "/docker/" + other, runtime: "docker", id: id},
		{cgroup: "/docker/" + other + "/kubepods/pod" + uid + "/" + id, own: other, id: id, pod: uid},
		{cgroup: "/docker/" + other + "/system.slice/cron.service", own: other},
		{cgroup: slice + "crio-conmon-" + id + ".scope"},
		{cgroup: "/system.slice/docker.service"},
	} {
		if got := placementOf(c.cgroup, c.own); got.Runtime != c.runtime || got.ID != c.id || got.PodUID != c.pod {
			t.Errorf("%s: %+v", c.cgroup, got)
		}
	}
}

func TestAPodWithNoCgroupOfItsOwnIsStillOneWorkload(t *testing.T) {
	w := newWorld()
	w.mounts = map[int]string{}
	add := func(digit, pod string) *incident.Process {
		p := w.add(1, "/bin/sleep", "sleep")
		p.Slice, p.NetNS = "/k8s.io/"+strings.Repeat(digit, 64), 7
		if pod != "" {
			w.mounts[p.PID] = "1 2 8:1 /var/lib/kubelet/pods/" + strings.Repeat(pod, 32) + "/etc-hosts /etc/hosts rw - ext4 /dev/sda1 rw\n"
		}
		return p
	}
	sandbox, agent, sidecar := add("1", ""), add("2", "a"), add("3", "a")
	add("4", "b")
	add("5", "")
	got := NewJudge(w.Index(), w, Site{}).Housemates([]*incident.Process{agent})
	if !slices.Equal(got, []*incident.Process{agent, sandbox, sidecar}) {
		t.Errorf("got %v", pidSet(got))
	}
}
