package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A terminal is a pty that answers no query, with a command on it.
type terminal struct {
	t    *testing.T
	cmd  *exec.Cmd
	pty  *os.File
	done chan struct{}

	mu   sync.Mutex
	seen bytes.Buffer
	from int
}

func onPty(t *testing.T, cmd *exec.Cmd, term string) *terminal {
	// With CI set, the terminal library would not query at all.
	cmd.Env = append(os.Environ(), "CI=", "TERM="+term)
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 110})
	must(t, err)
	p := &terminal{t: t, cmd: cmd, pty: master, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		_, _ = io.Copy(p, master)
	}()
	return p
}

func (p *terminal) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen.Write(data)
}

var escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`)

// on waits for text that is new since the last keys, and then presses keys.
func (p *terminal) on(text, keys string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		p.mu.Lock()
		screen, end := escapes.ReplaceAllString(p.seen.String()[p.from:], ""), p.seen.Len()
		p.mu.Unlock()
		if strings.Contains(screen, text) {
			p.from = end
			break
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("the screen never showed %q:\n%s", text, screen[max(len(screen)-4000, 0):])
		}
	}
	_, err := p.pty.WriteString(keys)
	must(p.t, err)
}

func (p *terminal) end() *result {
	_ = p.cmd.Wait()
	<-p.done
	return &result{t: p.t, exit: p.cmd.ProcessState.ExitCode(), stdout: strings.ReplaceAll(p.seen.String(), "\r\n", "\n")}
}

func TestAHeadlessRunOnASilentPtyPrintsOnlyJSON(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	s.intruder()
	// A query would be the first bytes, and the stall is the wait for its answer.
	r := onPty(t, command("run", "--yes", "--output", "json", "--set", "settle=0"), "xterm-256color").end()
	if strings.Contains(r.stdout, "\x1b") {
		t.Fatalf("escape bytes: %q", r.stdout[:80])
	}
	r.parse().want(4, "kill", "proved")
}

func TestTheResponderIsWalkedThroughAnIncident(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	agent, stolen := s.intruder("OPENAI_API_KEY=not-a-real-key-at-all")
	before := s.ruleset()
	p := onPty(t, command("run", "--set", "settle=0", "--case", "/srv/case"), "xterm-256color")
	p.on("Approve freeze? Nothing changes", "")
	stolen.flowing()
	p.on("", "y\r")
	p.on("Approve egress? Nothing changes", "y\r")
	p.on("Approve sockets? It cannot be undone", "worker.py\r")
	p.on("Approve kill? It cannot be undone", "\x1b")
	p.on("Answer rotate-openai-api-key,", "done in the console\r")
	p.on("Finished", "q")
	if r := p.end(); strings.Contains(r.stdout, "no summary") {
		t.Error("the app never got the summary")
	}
	p.end().want(4).says("in force", "firebreak undo /srv/case", "digest")
	if stolen.silent(); state(agent.pid) != "T" {
		t.Fatalf("after a declined kill the agent is %q", state(agent.pid))
	}

	p = onPty(t, command("resume", "/srv/case"), "xterm-256color")
	p.on("Approve kill? It cannot be undone", "worker.py\r")
	p.on("Answer waive-crewai-version,", "the tool is detached\r")
	p.on("Answer waive-fail-closed,", "the tool is detached\r")
	p.on("Approve release? It cannot be undone", "worker.py\r")
	p.on("Finished", "q")
	p.end().want(0)
	if s.dead(agent.pid, agent.child()); s.ruleset() != before {
		t.Errorf("the ruleset is not as before:\n%s", s.ruleset())
	}
}

func TestAHostWideBlockLastsOnlyIfTheResponderConfirms(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	s.intruder()
	ledger := s.service("billing", serviceUID, 8080)
	p := onPty(t, command("run", "--yes", "--egress", "host", "--phase", "contain", "--reversible-only", "--case", "/srv/case"), "xterm-256color")
	p.on("Do you still have access?", "")
	if ledger.silent(); !strings.Contains(s.ruleset(), "expires") {
		t.Errorf("the kernel would not end the block by itself:\n%s", s.ruleset())
	}
	// The responder's connection drops.
	must(t, p.cmd.Process.Signal(syscall.SIGHUP))
	p.end().want(130)
	ledger.flowing()

	p = onPty(t, command("resume", "/srv/case", "--yes"), "xterm-256color")
	p.on("Do you still have access?", "y\r")
	p.on("Finished", "q")
	p.end().want(0)
	if ledger.silent(); strings.Contains(s.ruleset(), "expires") {
		t.Errorf("the confirmed block would still end:\n%s", s.ruleset())
	}
}

func TestADumbTerminalGetsPlainPrompts(t *testing.T) {
	s := enter(t)
	if s == nil {
		return
	}
	agent, _ := s.intruder()
	p := onPty(t, command("run", "--phase", "contain", "--reversible-only"), "dumb")
	p.on("Approve? [y/N]", "\n")
	p.on("Approve? [y/N]", "y\n")
	r := p.end().want(4).says("freeze: declined by root", "proved     egress")
	if s.running(agent.pid); strings.Contains(r.stdout, "\x1b") {
		t.Errorf("escape bytes: %q", r.stdout)
	}
}
