package testbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Need is something that a test cannot run without.
type Need struct {
	name    string
	install string
	program string // looked for on the box's PATH
	present func() bool
}

// What tests can ask for.
var (
	Root = Need{name: "root", install: "run the tests with sudo", present: func() bool { return os.Geteuid() == 0 }}
	// Cgroups gives the box a subtree of its own: version 2 on /sys/fs/cgroup.
	Cgroups = Need{name: "a writable cgroup v2 hierarchy", install: "run the tests with sudo on a host that mounts cgroup2",
		present: func() bool { return writable(ownCgroup("")) }}
	// Freezer gives the box a version 1 freezer subtree on /sys/fs/cgroup/freezer instead.
	Freezer = Need{name: "the cgroup v1 freezer", install: "run the tests with sudo on a host that mounts it",
		present: func() bool { return writable(ownCgroup("freezer")) }}
	Python  = Need{name: "python3", install: "apt-get install python3", program: "python3"}
	Bash    = Need{name: "bash", install: "apt-get install bash", program: "bash"}
	Nft     = Need{name: "nft", install: "apt-get install nftables", program: "nft"}
	Netcat  = Need{name: "nc", install: "apt-get install netcat-openbsd", program: "nc"}
	Systemd = Need{name: "systemd", install: "apt-get install systemd", program: "/lib/systemd/systemd"}
	Moto    = Need{name: "moto", program: "moto_server",
		install: "micromamba create -p " + tools + "/moto -c conda-forge moto"}
)

// tools is where .ci/run installs what the system's packages lack. It has to
// be outside the folders that a box hides.
const tools = "/opt/firebreak-ci"

const boxPath = "/run/box/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin:" + tools + "/moto/bin"

// Path returns the program that n stands for, or "" if it is absent.
func (n Need) Path() string {
	if filepath.IsAbs(n.program) {
		path, _ := exec.LookPath(n.program)
		return path
	}
	for dir := range strings.SplitSeq(boxPath, ":") {
		if path, err := exec.LookPath(filepath.Join(dir, n.program)); err == nil {
			return path
		}
	}
	return ""
}

func (n Need) met() bool {
	if n.present != nil {
		return n.present()
	}
	return n.Path() != ""
}

// missing skips the test, or fails it in CI, where everything is installed.
func missing(t *testing.T, name, install string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("needs %s: %s", name, install)
	}
	t.Skipf("needs %s: %s", name, install)
}
