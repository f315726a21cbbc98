package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"firebreak/internal/crewtest"
	"firebreak/internal/jail"
	"firebreak/internal/testbox"
)

const patience = 30 * time.Second

func TestContainmentStopsTheWorkloadAndNothingElse(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	agent, stolen := s.intruder()
	ledger := s.service("billing", serviceUID, 8080)
	v4, v6, allowed := s.sink(outsideV4), s.sink(outsideV6), s.sink(outsideV6)
	s.connects(agentUID, v4, true)
	before := s.ruleset()

	r := respond(t, "--phase", "contain", "--allow-egress", allowed.addr).want(0, "verdict", "compromised", "contained", "proved",
		"changed", "true", "freeze", "proved", "egress", "proved", "capture", "done", "sockets", "proved", "kill", "proved")

	stolen.silent()
	s.dead(agent.pid, agent.child())
	s.connects(agentUID, v4, false)
	s.connects(agentUID, v6, false)
	s.connects(agentUID, allowed, true)
	s.connects(serviceUID, v4, true)
	s.connects(serviceUID, v6, true)
	ledger.flowing()
	if !echoes(s.visit(8080, patience), patience) {
		t.Error("the other service stopped serving")
	}
	if rules := s.ruleset(); strings.Count(rules, "table inet firebreak_") != 1 || !strings.HasPrefix(rules, before) {
		t.Errorf("want the old rules and one table of ours:\n%s", rules)
	}
	for _, name := range []string{"artifacts/capture/%d-process.json", "artifacts/capture/%d-maps.txt", "originals/capture/%d-environ",
		"originals/capture/%d-cmdline", "originals/capture/%d-exe-*"} {
		if found, _ := filepath.Glob(filepath.Join(r.dir(), fmt.Sprintf(name, agent.child()))); len(found) != 1 {
			t.Errorf("the case lacks %s", name)
		}
	}
	if held := firebreak(t, "status", r.dir()).want(0).summary.list("in_force"); len(held) != 1 || !strings.HasPrefix(held[0], "egress/") {
		t.Errorf("in force: %v", held)
	}
	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "false", "contained", "proved")

	firebreak(t, "undo", r.dir()).want(0, "in_force", "[]", "changed", "true")
	if after := s.ruleset(); after != before {
		t.Errorf("the ruleset is not as before:\n%s", after)
	}
	s.connects(agentUID, v4, true)
	firebreak(t, "undo", r.dir()).want(0, "changed", "false")
	firebreak(t, "resume", r.dir(), "--yes").want(0, "changed", "false", "in_force", "[]")
	firebreak(t, "case", "verify", r.dir()).want(0)
}

// queue has the outside drop a peer's packets, so that what the shell writes waits in its socket.
func (s *scene) queue(peer *sink) (release func()) {
	port := peer.addr[strings.LastIndex(peer.addr, ":")+1:]
	s.nft(s.outside, "add table inet jam; add chain inet jam in { type filter hook input priority 0; }; add rule inet jam in tcp dport "+port+" drop")
	time.Sleep(300 * time.Millisecond)
	return func() { s.nft(s.outside, "delete table inet jam") }
}

func TestNoQueuedByteArrivesAfterUndo(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	_, stolen := s.intruder()
	release := s.queue(stolen)
	r := respond(t, "--phase", "contain").want(0)
	firebreak(t, "undo", r.dir()).want(0)
	release()
	if table, _ := os.ReadFile("/proc/net/tcp"); strings.Count(string(table), "\n") != 1 {
		t.Errorf("a socket is left to retransmit:\n%s", table)
	}
	stolen.silent()
}

// This is the trap that the sockets step is for, and shows that the test above can fail.
func TestWithoutTheSocketsStepQueuedBytesDoArrive(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	_, stolen := s.intruder()
	release := s.queue(stolen)
	r := respond(t, playbookOf(t, "processes", "freeze", "egress", "kill")).want(0, "egress", "proved", "kill", "proved")
	release()
	stolen.silent() // The dead process's socket has no user, and is held by its address.
	firebreak(t, "undo", r.dir()).want(0)
	stolen.flowing()
}

func playbookOf(t *testing.T, uses ...string) string {
	text := "version: 1\nname: test\ninputs: {settle: {type: duration}}\nphases:\n- id: all\n  steps:\n"
	for _, name := range uses {
		if text += fmt.Sprintf("  - id: %s\n    uses: %s\n", name, name); name == "kill" {
			text += "    with: {settle: 100ms}\n"
		}
	}
	crewtest.Write(t, "/srv/playbook.yaml", text)
	return "/srv/playbook.yaml"
}

func TestTheBlockAloneStopsAnOpenConnection(t *testing.T) {
	for _, ip := range []string{outsideV4, outsideV6} {
		t.Run(ip, func(t *testing.T) {
			s := enter(t)
			if s == nil {
				return
			}
			peer := s.sink(ip)
			agent := s.start(cast{name: "agent", uid: agentUID, code: "shell()", peer: peer})
			peer.flowing()
			r := respond(t, playbookOf(t, "processes", "egress")).want(0, "egress", "proved", "contained", "proved")
			peer.silent()
			s.running(agent.pid, agent.child())

			s.nft(s.here, "flush ruleset")
			firebreak(t, "status", r.dir()).want(1).says("no longer in force")
			firebreak(t, "resume", r.dir()).want(4, "egress", "waiting", "contained", "no")
			firebreak(t, "resume", r.dir(), "--yes").want(0, "egress", "proved")
			peer.silent()
		})
	}
}

func TestAHostWideBlockSparesTheResponder(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	_, stolen := s.intruder()
	ledger := s.service("billing", serviceUID, 8080)
	s.service("sshd", 0, 22)
	ssm := s.service("amazon-ssm-agent", 0, 9000)
	db := s.service("postgres", 20003, 5432)
	session, v4, v6 := s.visit(22, patience), s.sink(outsideV4), s.sink(outsideV6)
	guest := s.guest()
	forwarded := s.sink(outsideV4)
	s.start(cast{name: "guest", uid: 20004, plain: true, net: guest, peer: forwarded, code: "peer = connect()\nprint('ready', flush=True)\nwhile True: peer.send(b'x'); time.sleep(.05)"})
	forwarded.flowing()
	before := s.ruleset()

	r := respond(t, "--phase", "contain", "--egress", "host", "--set", "protect=user:20003").want(0, "egress", "proved", "contained", "proved")
	if affects := strings.Join(r.last("change", "id", "egress/host").list("affects"), "\n"); !strings.Contains(affects, "billing") ||
		strings.Contains(affects, "sshd") || strings.Contains(affects, "ssm") {
		t.Errorf("the plan lists as cut:\n%s", affects)
	}
	stolen.silent()
	ledger.silent()
	forwarded.silent()
	s.connects(serviceUID, v4, false)
	s.connects(0, v6, false)
	if echoes(s.visit(8080, time.Second), time.Second) {
		t.Error("the other service still serves")
	}
	if !echoes(session, patience) || !echoes(s.visit(22, patience), patience) {
		t.Error("the responder's way in was cut")
	}
	ssm.flowing()
	db.flowing()
	s.connects(serviceUID, &sink{addr: "127.0.0.1:8080"}, true)

	firebreak(t, "undo", r.dir()).want(0)
	if after := s.ruleset(); after != before {
		t.Errorf("the ruleset is not as before:\n%s", after)
	}
	ledger.flowing()
	stolen.silent()
}

// guest returns a network namespace that reaches the outside through the host, as a container's does.
func (s *scene) guest() *jail.Net {
	guest, err := jail.NewNet()
	must(s.t, err)
	must(s.t, s.here.Cable(guest, "veth0", []string{"192.0.2.1/24"}, []string{"192.0.2.2/24"}))
	route := func(in *jail.Net, args string) {
		must(s.t, in.Do(exec.Command("ip", strings.Fields("route add "+args)...).Run))
	}
	route(guest, "default via 192.0.2.1")
	route(s.outside, "192.0.2.0/24 via "+hostV4)
	// The box's /proc/sys is read-only, and this setting is its own network's.
	must(s.t, jail.Proc("/run/own-proc", 0))
	must(s.t, os.WriteFile("/run/own-proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
	must(s.t, syscall.Unmount("/run/own-proc", 0))
	return guest
}

func TestAWorkloadInItsOwnNamespaceIsBlockedThere(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	guest, peer := s.guest(), s.sink(outsideV4)
	s.start(cast{name: "agent", code: "shell()", peer: peer, net: guest})
	peer.flowing()
	before := s.ruleset()
	r := respond(t, "--phase", "contain").want(0, "egress", "proved", "kill", "proved")
	peer.silent()
	if s.ruleset() != before || !strings.Contains(s.nft(guest, "list ruleset"), "firebreak_") {
		t.Errorf("the block is not in the workload's namespace alone:\n%s", s.ruleset())
	}
	// No process is left in the namespace, and undo must still find it.
	firebreak(t, "undo", r.dir()).want(0)
	if rules := s.nft(guest, "list ruleset"); rules != "" {
		t.Errorf("left behind:\n%s", rules)
	}
}

func TestWithNoBoundaryItAsksForTheHostAndGoesOn(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	agent, stolen := s.intruder()
	ledger := s.service("billing", agentUID, 8080)
	before := s.ruleset()
	r := respond(t, "--phase", "contain").want(4, "egress", "waiting", "kill", "proved", "contained", "unproved", "waiting", `["egress"]`).
		says("--egress host", "shares uid 20001 with billing")
	if s.ruleset() != before {
		t.Error("a block was made that reaches a bystander")
	}
	s.dead(agent.pid, agent.child())
	stolen.silent()
	ledger.flowing()
	firebreak(t, "resume", r.dir()).want(0, "contained", "proved")
}

func TestAnOwnCgroupIsFrozenAndBlocked(t *testing.T) {
	s := enter(t, testbox.Cgroups)
	if s == nil {
		return
	}
	peer, fresh := s.sink(outsideV4), s.sink(outsideV4)
	const group = "/sys/fs/cgroup/agents/research"
	agent := s.start(cast{name: "agent", code: "shell()", peer: peer, cgroup: group})
	peer.flowing()
	r := respond(t, "--phase", "contain", "--reversible-only").want(0, "freeze", "proved", "egress", "proved", "kill", "skipped", "sockets", "skipped").
		says("through its cgroup /agents/research", "by its cgroup /agents/research")
	must(t, syscall.Kill(-agent.pid, syscall.SIGCONT))
	if events, _ := os.ReadFile(group + "/firebreak-frozen/cgroup.events"); !strings.Contains(string(events), "frozen 1") {
		t.Errorf("not frozen: %s", events)
	}
	peer.silent()
	s.connects(0, fresh, true)
	inside := exec.Command("sh", "-c", `echo $$ > "$0/cgroup.procs" && exec "$@"`, group, testbox.Self, "dial", fresh.addr, "1s")
	if inside.Run() == nil {
		t.Error("a new process in the cgroup can connect")
	}

	firebreak(t, "undo", r.dir()).want(0)
	peer.flowing()
	if left, _ := filepath.Glob(group + "/firebreak*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	firebreak(t, "resume", r.dir(), "--yes", "--reversible-only=false").want(0, "kill", "proved")
	s.dead(agent.pid, agent.child())
}

func TestAProcessFrozenUnderCgroupV1StillDies(t *testing.T) {
	s := enter(t, testbox.Freezer)
	if s == nil {
		return
	}
	peer := s.sink(outsideV4)
	agent := s.start(cast{name: "agent", uid: agentUID, code: "shell()", peer: peer, cgroup: "/sys/fs/cgroup/freezer/agent"})
	peer.flowing()
	respond(t, "--phase", "contain").want(0, "freeze", "proved", "kill", "proved").says("through its cgroup /agent")
	s.dead(agent.pid, agent.child())
}

func TestForksThatRaceTheFreezeAreCaught(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	peer := s.sink(outsideV4)
	s.start(cast{name: "agent", uid: agentUID, peer: peer, code: `shell()
for _ in range(2):
    start(["/bin/sh", "-c", "i=0; while [ $i -lt 2000 ]; do (sleep 3 &); setsid -f sleep 3; i=$((i+1)); sleep 0.02; done"])`})
	peer.flowing()
	eventually(t, "some have got away", func() bool { return len(processesOf(agentUID)) > 12 })
	// Those with a session of their own could be another's, so they are left to a person.
	r := respond(t, "--phase", "contain", "--egress", "host").want(4, "freeze", "proved", "kill", "proved").says("possible-escapee")
	for _, pid := range processesOf(agentUID) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if f := strings.Fields(string(stat)); len(f) > 5 && (f[1] != "(sleep)" || f[5] != f[0]) {
			r.fail("escaped: %s", stat)
		}
	}
	eventually(t, "nothing forks any more", func() bool { return len(processesOf(agentUID)) == 0 })
}

func TestAFreezeThatIsUndoneByAWatchdogIsUnproved(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	agent, _ := s.intruder()
	go func() {
		for syscall.Kill(-agent.pid, syscall.SIGCONT) == nil {
			time.Sleep(time.Millisecond)
		}
	}()
	r := respond(t, "--phase", "contain").want(1, "egress", "proved", "kill", "proved", "contained", "unproved")
	if status := r.last("step", "id", "freeze").text("status"); status != "unproved" && status != "failed" {
		r.fail("freeze is %s", status)
	}
	s.dead(agent.pid, agent.child())
}

func TestAWorkerThatComesBackIsUnproved(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	peer := s.sink(outsideV4)
	c := cast{name: "agent", uid: agentUID, peer: peer, code: "if not os.path.exists('once'): open('once', 'w'); shell()"}
	cmd := s.write(c)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `while :; do "$@"; done`, "sh"}, cmd.Args...)
	s.launch(c, cmd)
	peer.flowing()
	respond(t, "--set", "settle=20s").want(1, "egress", "proved", "kill", "unproved", "purge", "skipped", "contained", "unproved").
		says("came back as pid", "started by dash")
	peer.silent()
}

func TestUndoWakesWhatWasFrozenAndNothingElse(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	peer := s.sink(outsideV4)
	agent := s.start(cast{name: "agent", uid: agentUID, code: "shell()\nstart(['sleep', '600']).send_signal(19)", peer: peer})
	eventually(t, "the child has stopped", func() bool { return state(agent.child()) == "T" })
	r := respond(t, "--reversible-only").want(4, "freeze", "proved", "kill", "skipped", "purge", "skipped", "release", "waiting").says("still alive")
	peer.silent()
	if state(agent.pid) != "T" || len(r.summary.list("in_force")) != 2 {
		r.fail("the agent is %q", state(agent.pid))
	}
	firebreak(t, "undo", r.dir()).want(0, "contained", "no")
	peer.flowing()
	if s.running(agent.pid); state(agent.child()) != "T" {
		t.Error("undo woke a process that was stopped before")
	}
}

func TestAFailedCaptureHoldsBackOnlyTheKill(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	agent, stolen := s.intruder()
	must(t, os.Mkdir("/srv/small", 0o755))
	must(t, jail.Mount("tmpfs", "/srv/small", "tmpfs", 0, "size=1m"))
	r := respond(t, "--case", "/srv/small/case").want(1, "freeze", "proved", "egress", "proved", "capture", "failed", "sockets", "proved", "kill", "skipped")
	if stolen.silent(); state(agent.pid) != "T" {
		r.fail("the agent is %q, want it frozen", state(agent.pid))
	}
}

func TestTwoCasesKeepTablesOfTheirOwn(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	_, stolen := s.intruder()
	book := playbookOf(t, "processes", "egress")
	first, second := respond(t, book).want(0), respond(t, book).want(0)
	firebreak(t, "undo", first.dir()).want(0)
	stolen.silent()
	if held := firebreak(t, "status", second.dir()).want(0).summary.list("in_force"); !slices.ContainsFunc(held, func(id string) bool { return strings.HasPrefix(id, "egress/") }) {
		t.Errorf("in force: %v", held)
	}
}

func TestTheEndOfAPipelineIsNoBystander(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	c := cast{name: "agent", uid: agentUID, peer: s.sink(outsideV4), code: "shell()"}
	cmd := s.write(c)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `"$@" 2>&1 | tee agent.log`, "sh"}, cmd.Args...)
	s.launch(c, cmd)
	respond(t, "--phase", "contain").want(0, "egress", "proved")
	s.connects(agentUID, c.peer, false)
}

func TestAHostWideBlockSparesTheLoginThatSSHConnectionNames(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	s.intruder()
	s.service("unheard-of", 0, 2222)
	session := s.visit(2222, patience)
	t.Setenv("SSH_CONNECTION", strings.Replace(session.LocalAddr().String(), ":", " ", 1)+" "+hostV4+" 2222")
	respond(t, "--phase", "contain", "--egress", "host").want(0).says("your SSH session")
	if !echoes(session, patience) {
		t.Error("the responder was cut off")
	}
}

func TestTwoTargetsOfOneUserAreBothProvedBlocked(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	_, first := s.intruder()
	second := s.sink(outsideV6)
	s.start(cast{name: "sibling", uid: agentUID, code: "shell()", peer: second})
	second.flowing()
	respond(t, "--max-targets", "1").want(4, "changed", "false")
	r := respond(t, playbookOf(t, "processes", "egress"), "--egress", "host").want(0, "egress", "proved")
	first.silent()
	second.silent()
	firebreak(t, "resume", r.dir()).want(0, "egress", "proved", "changed", "false")
}
