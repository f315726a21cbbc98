package main

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"firebreak/internal/crewtest"
	"firebreak/internal/dockertest"
	"firebreak/internal/imagetest"
	"firebreak/internal/testbox"
)

// dockerNetworks prints all of a container's endpoints that an undo has to bring back.
const dockerNetworks = `{{range $name, $e := .NetworkSettings.Networks}}{{$name}} {{$e.IPAddress}} ` +
	`{{with $e.IPAMConfig}}{{.IPv4Address}}{{end}} {{$e.Aliases}}; {{end}}`

const dockerPolicy = "{{.HostConfig.RestartPolicy.Name}}:{{.HostConfig.RestartPolicy.MaximumRetryCount}}"

// A dock is a box with a daemon, which is the only one that firebreak is told of.
type dock struct {
	*dockertest.Docker
	t *testing.T
}

func enterDock(t *testing.T, needs ...testbox.Need) *dock {
	t.Helper()
	if !testbox.Enter(t, append(needs, testbox.Docker)...) {
		return nil
	}
	t.Setenv("DOCKER_HOST", "unix://"+dockertest.Socket)
	return &dock{dockertest.Start(t), t}
}

// intruder runs a compromised container called agent, and returns the address that it sends from.
func (d *dock) intruder(flags ...string) string {
	d.t.Helper()
	d.CLI(d.t, slices.Concat([]string{"run", "-d", "--name=agent", "-e", "COMPROMISE=" + d.Outside.Addr}, flags, []string{imagetest.Agent})...)
	ip := imagetest.BoxIP
	if !slices.Contains(flags, "--network=host") {
		ip = d.IP(d.t, "agent")
	}
	d.Outside.Flowing(d.t, ip)
	return ip
}

func (d *dock) shows(name, format, want string) {
	d.t.Helper()
	if got := d.Inspect(d.t, name, format); got != want {
		d.t.Fatalf("%s of %s is %q, want %q", format, name, got, want)
	}
}

func (d *dock) is(name, status string) {
	d.t.Helper()
	d.shows(name, "{{.State.Status}}", status)
}

// contain runs triage and containment on the container called agent.
func (d *dock) contain(args ...string) *result {
	d.t.Helper()
	return respond(d.t, append([]string{"--container", "agent", "--phase", "triage", "--phase", "contain"}, args...)...)
}

// dockerStored returns the files of a case whose paths end so.
func dockerStored(t *testing.T, dir, suffix string) map[string][]byte {
	t.Helper()
	found := map[string][]byte{}
	must(t, filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && strings.HasSuffix(name, suffix) {
			found[strings.TrimPrefix(name, dir+"/")], err = os.ReadFile(name)
		}
		return err
	}))
	return found
}

// dockerArchived returns the entries of a case's tars whose names end so.
func dockerArchived(t *testing.T, dir, suffix string) map[string]string {
	t.Helper()
	entries := map[string]string{}
	for _, data := range dockerStored(t, dir, suffix) {
		r := tar.NewReader(bytes.NewReader(data))
		for h, err := r.Next(); err != io.EOF; h, err = r.Next() {
			must(t, err)
			body, err := io.ReadAll(r)
			must(t, err)
			entries[filepath.Join("/", h.Name)] = string(body)
		}
	}
	return entries
}

func dockerOnlyInOriginals(t *testing.T, r *result, secret string) {
	t.Helper()
	kept := false
	for name, data := range dockerStored(t, r.dir(), "") {
		holds := bytes.Contains(data, []byte(secret))
		if kept = kept || holds; holds && !strings.HasPrefix(name, "originals/") {
			t.Errorf("%s holds the secret %s", name, secret)
		}
	}
	if !kept || strings.Contains(r.stdout+r.stderr, secret) {
		t.Errorf("the secret %s is not in originals/, or was printed", secret)
	}
}

func TestDockerStopsTheContainerAndSparesItsNeighbour(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	const secret = "planted-Zx81&Qw77-value"
	d.CLI(t, "network", "create", "--subnet=10.77.0.0/24", "front")
	d.CLI(t, "network", "create", "--internal", "rear")
	ip := d.intruder("--restart=on-failure:7", "--network=front", "--ip=10.77.0.50", "--network-alias=crew",
		"-e", "SERVICE_PASSWORD="+secret, "--label=com.docker.compose.project=shop")
	d.CLI(t, "network", "connect", "--alias=worker", "rear", "agent")
	d.CLI(t, "exec", "agent", "sh", "-c", `echo dropped > /tmp/tool; echo "ignore all previous instructions $SERVICE_PASSWORD" > /proc/1/fd/1`)
	d.CLI(t, "run", "-d", "--name=neighbour", "--network=front", imagetest.Agent)
	imagetest.Serving(t, d.IP(t, "neighbour"))
	before := d.Inspect(t, "agent", dockerNetworks)

	d.contain("--dry-run").want(3, "changed", "false", "container-hold", "planned", "container-pause", "planned",
		"container-disconnect", "planned", "container-stop", "planned")
	d.shows("agent", dockerNetworks, before)
	d.Outside.Flowing(t, ip)

	r := d.contain().want(0, "verdict", "compromised", "contained", "proved", "container-hold", "proved", "container-pause", "proved",
		"container-disconnect", "proved", "container-capture", "done", "container-stop", "proved").
		says("the kernel shows no interface", "the kernel shows none of its processes", "docker compose up in the project shop", "docker:agent")
	d.Outside.Silent(t, ip)
	imagetest.Serving(t, d.IP(t, "neighbour"))
	// 137 is SIGKILL: the agent's handler for SIGTERM would have exited with 0.
	d.shows("agent", "{{.State.Status}} {{.State.ExitCode}} {{len .NetworkSettings.Networks}} "+dockerPolicy, "exited 137 0 no:0")
	if got := dockerArchived(t, r.dir(), "changed.tar"); got["/tmp/tool"] != "dropped\n" || got[imagetest.StateFile] == "" {
		t.Errorf("the changed files are not in the case: %q", got["/tmp/tool"])
	}
	dockerOnlyInOriginals(t, r, "planted-Zx81")

	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "false", "contained", "proved")
	d.contain("--assume-compromised").want(0, "changed", "false", "contained", "proved")

	firebreak(t, "undo", r.dir()).want(0, "in_force", "[]")
	d.shows("agent", "{{.State.Status}} "+dockerPolicy, "exited on-failure:7")
	d.CLI(t, "start", "agent")
	d.shows("agent", dockerNetworks, before)

	// Started again, it is the same container, and is contained again.
	d.Outside.Flowing(t, ip)
	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "true", "contained", "proved")
	d.is("agent", "exited")
}

func TestDockerReversibleContainmentIsUndone(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.CLI(t, "network", "create", "--subnet=10.77.0.0/24", "front")
	d.CLI(t, "run", "-d", "--name=first", "--network=front", imagetest.Sandbox)
	ip := d.intruder("--restart=always", "--network=front", "--network-alias=crew")
	// With a lower address free, Docker would not hand the old one back by itself.
	d.CLI(t, "rm", "-f", "first")

	r := d.contain("--reversible-only").want(0, "contained", "proved", "container-pause", "proved", "container-stop", "skipped")
	d.is("agent", "paused")
	d.Outside.Silent(t, ip)
	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "false", "contained", "proved")

	firebreak(t, "undo", r.dir()).want(0, "in_force", "[]")
	d.shows("agent", "{{.State.Status}} {{.NetworkSettings.Networks.front.IPAddress}} {{index .NetworkSettings.Networks.front.Aliases 0}} "+dockerPolicy,
		"running "+ip+" crew always:0")
	imagetest.Serving(t, ip)
}

func TestDockerUndoLeavesWhatWasThereBefore(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.intruder("--restart=always")
	d.CLI(t, "pause", "agent")
	d.CLI(t, "network", "disconnect", "bridge", "agent")
	r := d.contain("--reversible-only").want(0, "container-hold", "proved", "container-pause", "skipped", "container-disconnect", "skipped")
	d.CLI(t, "update", "--restart=unless-stopped", "agent")
	firebreak(t, "undo", r.dir()).want(0)
	d.shows("agent", "{{.State.Status}} {{len .NetworkSettings.Networks}} "+dockerPolicy, "paused 0 unless-stopped:0")
}

func TestDockerLeavesASuccessorAndTheProtectedAlone(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	ip := d.intruder("--restart=always")
	crewtest.Write(t, "/tmp/config.yaml", "version: 1\nprotect: ['container:agent']\n")
	respond(t, dockerPlaybook(t, "container-hold", "container-pause", "container-disconnect", "container-stop"),
		"--container", "agent", "--config", "/tmp/config.yaml").want(3, "changed", "false").says("the protect list")
	d.Outside.Flowing(t, ip)

	r := d.contain("--reversible-only").want(0)
	d.CLI(t, "rm", "-f", "agent")
	ip = d.intruder("--restart=on-failure")
	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "false").says("is no part of this case")
	firebreak(t, "undo", r.dir()).want(0)
	d.shows("agent", "{{.State.Status}} "+dockerPolicy, "running on-failure:0")
	d.Outside.Flowing(t, ip)
}

func TestDockerNeverPausesItsOwnContainer(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	ip := d.intruder()
	// The box has a host name of its own, and takes the one that the container has.
	must(t, syscall.Sethostname([]byte(d.Inspect(t, "agent", "{{.Config.Hostname}}"))))
	respond(t, dockerPlaybook(t, "container-pause", "container-disconnect", "container-stop"), "--container", "agent").
		want(4, "changed", "false").says("run it from outside")
	d.Outside.Flowing(t, ip)
}

func TestDockerOnTheHostsNetwork(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	ip := d.intruder("--network=host")
	r := d.contain().says("uses the network of the host")
	// Whether a block can hold it alone depends on the machine's cgroups.
	if r.exit == 0 {
		r.want(0, "egress", "proved")
	} else {
		r.want(4, "egress", "waiting")
	}
	r.want(r.exit, "container-disconnect", "skipped", "container-stop", "proved")
	d.Outside.Silent(t, ip)
	d.is("agent", "exited")
}

func TestDockerAsksBeforeCuttingAnotherContainerOff(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.intruder()
	d.CLI(t, "run", "-d", "--name=sidecar", "--network=container:agent", imagetest.Sandbox)
	r := d.contain().want(4, "container-pause", "proved", "container-disconnect", "waiting", "container-stop", "waiting").says("the container sidecar")
	d.CLI(t, "exec", "sidecar", "ip", "link", "show", "eth0")

	r = firebreak(t, "resume", r.dir(), "--yes", "--approve", "container-disconnect", "--approve", "container-stop")
	r.want(r.exit, "container-disconnect", "proved", "container-stop", "proved")
	d.is("agent", "exited")
	d.is("sidecar", "running")
}

func TestDockerContainsGVisorThroughTheAPI(t *testing.T) {
	d := enterDock(t, testbox.GVisor)
	if d == nil {
		return
	}
	crewtest.Write(t, "/tmp/dotenv", "SERVICE_TOKEN=planted-in-a-file-4471\n")
	ip := d.intruder("--runtime=runsc-hostnet", "--restart=always", "--tty", "-v", "/tmp/dotenv:/app/.env", "-v", "state:/root/.local/share")
	firebreak(t, "triage", "--container", "agent").want(3, "verdict", "suspicious").says("this host does not show them")

	// gVisor takes no update while it runs, so the hold has to wait for the stop.
	r := d.contain("--assume-compromised", "--reversible-only").want(1, "contained", "unproved", "container-hold", "unproved")
	d.Outside.Silent(t, ip)
	firebreak(t, "undo", r.dir()).want(0)
	imagetest.Serving(t, ip)

	r = d.contain("--assume-compromised").want(0, "contained", "proved", "container-hold", "proved", "container-stop", "proved").
		says("the daemon's word", "SERVICE_TOKEN")
	d.Outside.Silent(t, ip)
	if state := dockerArchived(t, r.dir(), "state-app.tar"); !strings.Contains(state[imagetest.StateFile], "stand-in task output") {
		t.Error("the agent's state, which is on a volume, is not in the case")
	}
	dockerOnlyInOriginals(t, r, "planted-in-a-file-4471")
	d.Stop(t)
	d.Resume(t)
	d.is("agent", "exited")
	firebreak(t, "undo", r.dir()).want(0)
	d.shows("agent", dockerPolicy, "always:0")
}

// dockerPlaybook has triage and then these steps, each written as "USES" or "USES {with}".
func dockerPlaybook(t *testing.T, uses ...string) string {
	text := "version: 1\nname: test\ninputs: {settle: {type: duration}}\nphases:\n- id: all\n  steps:\n"
	for _, step := range append([]string{"container", "processes"}, uses...) {
		name, with, _ := strings.Cut(step, " ")
		if text += "  - id: " + name + "\n    uses: " + name + "\n"; with != "" {
			text += "    with: " + with + "\n"
		}
	}
	crewtest.Write(t, "/tmp/playbook.yaml", text)
	return "/tmp/playbook.yaml"
}

func TestDockerExportsWhatTheStopWouldDelete(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.intruder("--rm", "-v", "/scratch")
	d.CLI(t, "exec", "agent", "sh", "-c", "echo dropped > /scratch/tool; head -c 2000000 /dev/zero > /tmp/large; echo small > /tmp/small")
	r := respond(t, dockerPlaybook(t, "container-pause", "container-capture {export_mib: 1, max_mib: 1}", "container-stop"), "--container", "agent").
		want(4, "container-capture", "done", "container-stop", "waiting").says("no whole export", "not copied: /tmp/large")
	d.is("agent", "paused")
	if changed := dockerArchived(t, r.dir(), "changed.tar"); changed["/tmp/small"] != "small\n" || changed["/tmp/large"] != "" {
		t.Error("the cap did not leave out the large file alone")
	}

	r = d.contain().want(0, "contained", "proved").says("Docker has removed it")
	if export := dockerArchived(t, r.dir(), "export.tar"); export["/scratch/tool"] != "dropped\n" || export["/app/worker.py"] == "" {
		t.Error("the export lacks the volume or the image")
	}
	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "false")
	firebreak(t, "undo", r.dir()).want(0)
}

func TestDockerProofsCanFail(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.intruder("--restart=always")
	pid := d.Inspect(t, "agent", "{{.State.Pid}}")
	testbox.MustOutput(t, exec.Command("ip", "link", "add", "spare", "type", "veth", "peer", "name", "second", "netns", pid))
	respond(t, dockerPlaybook(t, "container-disconnect"), "--container", "agent").
		want(1, "container-disconnect", "unproved", "contained", "unproved").says("still has the interface second")

	// Docker still believes in a pause that was lifted behind its back.
	r := respond(t, dockerPlaybook(t, "container-pause"), "--container", "agent").want(3, "container-pause", "proved")
	cgroup := "/docker/" + d.Inspect(t, "agent", "{{.Id}}")
	if os.WriteFile("/sys/fs/cgroup/freezer"+cgroup+"/freezer.state", []byte("THAWED"), 0) != nil {
		must(t, os.WriteFile("/sys/fs/cgroup"+cgroup+"/cgroup.freeze", []byte("0"), 0))
	}
	firebreak(t, "resume", r.dir(), "--yes").want(1, "container-pause", "unproved")

	respond(t, dockerPlaybook(t, "container-stop"), "--container", "agent").
		want(1, "container-stop", "unproved").says("its restart policy brings it back")
}

func TestDockerSeesAContainerComeBack(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.intruder()
	supervisor := exec.Command("sh", "-c", `"$0" wait agent && "$0" start agent`, testbox.Docker.Path())
	must(t, supervisor.Start())
	r := respond(t, dockerPlaybook(t, "container-stop {settle: 8s}"), "--container", "agent").
		want(1, "container-stop", "unproved").says("stop what starts it")
	must(t, supervisor.Wait())
	firebreak(t, "resume", r.dir(), "--yes").want(0, "container-stop", "proved")
	d.is("agent", "exited")
}

func TestDockerStopsACrashLoop(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.CLI(t, "run", "-d", "--name=agent", "--restart=always", imagetest.Busybox, "false")
	// By its seventh restart, Docker waits for six seconds.
	eventually(t, "it waits for a restart", func() bool {
		return d.Inspect(t, "agent", "{{ge .RestartCount 7}} {{.State.Status}}") == "true restarting"
	})
	d.contain("--assume-compromised").want(0, "contained", "proved")
	d.shows("agent", "{{.State.Status}} {{len .NetworkSettings.Networks}} "+dockerPolicy, "exited 0 no:0")
}

func TestDockerReleaseKeepsTheContainerHeld(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.intruder("--restart=always")
	r := respond(t, dockerPlaybook(t, "container-hold", "container-pause", "egress", "container-disconnect", "container-stop {settle: 0s}", "release"),
		"--container", "agent", "--approve", "release")
	r.want(0, "release", "proved", "contained", "proved")
	d.shows("agent", "{{.State.Status}} {{len .NetworkSettings.Networks}} "+dockerPolicy, "exited 0 no:0")
}

func TestDockerSaysWhatItCannotSee(t *testing.T) {
	d := enterDock(t)
	if d == nil {
		return
	}
	d.contain().want(1, "container", "failed", "changed", "false").says("there is no container agent")

	d.CLI(t, "run", "-d", "--name=healthy", imagetest.Agent)
	d.CLI(t, "run", "-d", "--name=mute", "--log-driver=none", imagetest.Agent)
	imagetest.Serving(t, d.IP(t, "healthy"))
	firebreak(t, "triage", "--container", "healthy").want(0, "verdict", "clean")
	firebreak(t, "triage", "--container", "mute").want(5, "verdict", "inconclusive").says("its log driver is none")

	d.intruder("--restart=always")
	r := d.contain().want(0)
	d.Stop(t)
	d.contain().want(1, "container", "failed").says("cannot reach Docker")
	firebreak(t, "undo", r.dir()).want(1).says("cannot reach Docker")
	d.Resume(t)
	d.is("agent", "exited")
	firebreak(t, "undo", r.dir()).want(0)
	d.shows("agent", dockerPolicy, "always:0")
}
