package kubetest

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"firebreak/internal/imagetest"
	"firebreak/internal/jail"
	"firebreak/internal/testbox"
)

// The kubelet lets anybody in, since only the box can reach it.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://` + ContainerdSocket + `
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
enforceNodeAllocatable: []
evictionHard: {memory.available: 1Mi}
failSwapOn: false
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: ` + home + `/flex
`

func (c *Cluster) startKubelet(t *testing.T) {
	t.Helper()
	c.Node = "box"
	kubelet := testbox.NewDaemon(t, "kubelet", "--config="+write(t, "kubelet.yaml", kubeletConfig),
		"--kubeconfig="+c.Kubeconfig, "--hostname-override="+c.Node, "--node-ip="+imagetest.BoxIP)
	testbox.Must(t, os.Symlink("null", "/dev/kmsg"))
	// The kubelet will not run unless it can set these for the whole machine.
	standIns := map[string]string{}
	for _, name := range []string{"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
		"kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"} {
		standIns["/proc/sys/"+name] = write(t, "sysctl/"+name, "0\n")
	}
	testbox.Must(t, jail.OnSpareThread(func() error {
		if err := humourKubelet(standIns); err != nil {
			return err
		}
		return kubelet.Start()
	}))
	kubelet.Await(t, "the node takes pods", func() bool {
		out, _ := testbox.Output(c.Command("get", "node", c.Node,
			`--output=jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}`))
		return out == "True"
	})
}

// humourKubelet gives this thread a mount namespace with what the kubelet insists
// on. The rest stays shared, so the volumes that it mounts reach containerd.
func humourKubelet(standIns map[string]string) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	for _, dir := range []string{"/proc", "/sys"} {
		if err := jail.Mount("none", dir, "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
			return err
		}
	}
	for sysctl, file := range standIns {
		if err := jail.Mount(file, sysctl, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	if unix.Access("/sys/fs/cgroup/cgroup.controllers", unix.F_OK) == nil {
		return nil
	}
	// The kubelet must find the memory hierarchy among its mounts, and make its pods'
	// folders there. It gets plain files on top, so nothing leaves the caller's cgroup.
	const memory = "/sys/fs/cgroup/memory"
	if err := errors.Join(os.Mkdir(memory, 0o755), jail.Mount("cgroup", memory, "cgroup", 0, "memory"),
		jail.ReadOnly(memory), jail.Tmpfs(memory, 0o755), os.Mkdir(memory+"/kubepods", 0o755)); err != nil {
		return err
	}
	var err error
	for _, dir := range []string{memory, memory + "/kubepods"} {
		for _, name := range []string{"usage_in_bytes", "max_usage_in_bytes", "limit_in_bytes", "failcnt", "use_hierarchy"} {
			err = errors.Join(err, os.WriteFile(dir+"/memory."+name, []byte("0\n"), 0o644))
		}
	}
	return err
}
