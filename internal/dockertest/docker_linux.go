package dockertest

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"firebreak/internal/imagetest"
	"firebreak/internal/testbox"
)

const (
	home = "/run/dockertest"
	// Socket is not the default one, so that a client has to be told of it.
	Socket = home + "/docker.sock"
)

const config = `{
	"hosts": ["unix://` + Socket + `"],
	"deprecated-key-path": "` + home + `/key.json",
	"oom-score-adjust": 0,
	"runtimes": {
		"runsc": {"path": "/usr/bin/runsc", "runtimeArgs": ["--ignore-cgroups", "--network=none"]},
		"runsc-hostnet": {"path": "/usr/bin/runsc", "runtimeArgs": ["--ignore-cgroups", "--network=host"]}
	}
}`

// keepSources comes before Docker's masquerading, on every network, or the
// listener could not tell one container from another.
const keepSources = `table ip dockertest {
	chain sources {
		type nat hook postrouting priority 90
		ip daddr ` + imagetest.OutsideIP + ` snat to ip saddr
	}
}`

// Docker is a running daemon.
type Docker struct {
	Outside *imagetest.Listener
	daemon  *testbox.Daemon
}

// Start runs a daemon, which ends with the box. A box has room for one.
func Start(t *testing.T) *Docker {
	t.Helper()
	d := &Docker{Outside: imagetest.Listen(t)}
	testbox.MustOutput(t, exec.Command("nft", keepSources+"\n"))
	testbox.Must(t, os.Mkdir(home, 0o755))
	testbox.Must(t, os.WriteFile(home+"/daemon.json", []byte(config), 0o644))
	d.Resume(t)
	load := d.Command("load")
	load.Stdin = imagetest.Archive(t)
	testbox.MustOutput(t, load)
	return d
}

// Stop shuts the daemon down in good order, and its containers with it.
func (d *Docker) Stop(t *testing.T) {
	t.Helper()
	d.daemon.Stop(t, syscall.SIGTERM)
}

// Resume starts the daemon after Stop, which puts restart policies to the test.
func (d *Docker) Resume(t *testing.T) {
	t.Helper()
	d.daemon = testbox.StartDaemon(t, "dockerd", "--config-file", home+"/daemon.json")
	d.daemon.Await(t, "dockerd answers", func() bool { return d.Command("version").Run() == nil })
}

// Env returns what to add to a client's environment.
func (d *Docker) Env() []string { return []string{"DOCKER_HOST=unix://" + Socket} }

// Command returns a docker command, for a test that expects it to fail or feeds it input.
func (d *Docker) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(testbox.Docker.Path(), args...)
	cmd.Env = append(os.Environ(), d.Env()...)
	return cmd
}

// CLI runs docker, which must succeed, and returns its trimmed standard output.
func (d *Docker) CLI(t *testing.T, args ...string) string {
	t.Helper()
	return testbox.MustOutput(t, d.Command(args...))
}

// Inspect formats a container with a Go template.
func (d *Docker) Inspect(t *testing.T, name, format string) string {
	t.Helper()
	return d.CLI(t, "container", "inspect", "--format", format, name)
}

// IP returns a container's address on the first of its networks by name, or "".
func (d *Docker) IP(t *testing.T, name string) string {
	t.Helper()
	ip, _, _ := strings.Cut(d.Inspect(t, name, "{{range .NetworkSettings.Networks}}{{.IPAddress}} {{end}}"), " ")
	return ip
}
