package detect

import (
	"io"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"firebreak/internal/config"
	"firebreak/internal/incident"
)

// A world is a made-up host.
type world struct {
	incident.Snapshot
	files   fstest.MapFS
	environ map[int][]string
	maps    string
	mounts  map[int]string
	site    Site
}

func newWorld() *world {
	w := &world{environ: map[int][]string{}, files: fstest.MapFS{}}
	for name, text := range map[string]string{
		"venv/pyvenv.cfg": "", "venv/bin/python": "", "venv/lib/python3.13/site-packages/crewai_tools-1.0.dist-info/METADATA": "",
		"web/pyvenv.cfg": "", "web/lib/python3.13/site-packages/flask/__init__.py": "",
		"usr/lib/python3/dist-packages/crewai/__init__.py": "",
		"app/api/main.py": "import os\nfrom langchain_core.tools import tool\n", "app/tasks.py": "import smolagents as s\n",
		"app/plain.py": "# import crewai one day\nprint('from crewai import Agent')\n",
		"app/bot.js":   "const { Server } = require('@modelcontextprotocol/sdk')\n", "app/site.js": "import express from 'express'\n",
		"srv/n/node_modules/@langchain/core/package.json": "",
		"app/bot.ts": "import { ChatOpenAI } from \"npm:@langchain/openai\";\n",
	} {
		w.files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	w.add(0, "/usr/lib/systemd/systemd", "init")
	return w
}

func (w *world) add(parent int, exe, command string) *incident.Process {
	pid := len(w.Processes) + 1
	p := &incident.Process{Pin: incident.Pin{PID: pid, Start: uint64(pid)}, PPID: parent, Group: pid, Session: pid, Exe: exe,
		Args: strings.Fields(command), Sockets: map[int]uint64{}}
	w.Processes = append(w.Processes, p)
	return p
}

func (w *world) socket(p *incident.Process, fd int, local, remote string) {
	k := &incident.Socket{Flow: incident.Flow{Proto: "tcp", Local: netip.MustParseAddrPort(local)}, Inode: uint64(len(w.Sockets) + 1)}
	k.Remote, _ = netip.ParseAddrPort(remote)
	w.Sockets, p.Sockets[fd] = append(w.Sockets, k), k.Inode
}

func (w *world) Context(p *incident.Process) Context {
	return Context{Cwd: "/app", Environ: w.environ[p.PID]}
}

func (w *world) FS(*incident.Process) fs.FS { return w.files }

func (w *world) Open(p *incident.Process, name string) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(map[string]string{"maps": w.maps, "mountinfo": w.mounts[p.PID]}[name])), nil
}

// judge returns the finding about p, and the PIDs of its target.
func (w *world) judge(p *incident.Process) (found incident.Finding, members []int) {
	j := NewJudge(w.Index(), w, w.site)
	workloads, loose := j.Survey(nil, false)
	for _, workload := range append(workloads, &Workload{Findings: loose}) {
		i := slices.IndexFunc(workload.Findings, func(f incident.Finding) bool { return f.PID == p.PID })
		if i >= 0 && workload.Root != nil {
			processes, _ := j.Members(j.Target(workload))
			for _, m := range processes {
				members = append(members, m.PID)
			}
		}
		if i >= 0 {
			found = workload.Findings[i]
		}
	}
	slices.Sort(members)
	return found, members
}

const py = "/usr/bin/python3.13"

func TestWhatAShellRunsBelow(t *testing.T) {
	const agent, plain = RuleToolBelowAgent, "tool-below-python"
	for _, c := range []struct{ exe, command, environ, want string }{
		{py, "/venv/bin/python run.py", "", agent},
		{py, "python run.py", "PATH=/venv/bin:/usr/bin", agent},
		{py, "python3 /usr/local/bin/crewai run", "", agent},
		{py, "python3 -um crewai.cli run", "", agent},
		{py, "python3 /usr/bin/uvicorn api.main:app --port 80", "", agent},
		{py, "python3 -m celery -A tasks worker", "", agent},
		{py, "gunicorn: worker", "VIRTUAL_ENV=/venv", agent},
		{py, "python3 -m ipykernel_launcher", "", agent},
		{py, "python3 plain.py", "CREWAI_STORAGE_DIR=/data", agent},
		{"/usr/bin/node", "node bot.js", "", agent},
		{"/usr/bin/deno", "deno run -A bot.ts", "", agent},
		{"/usr/bin/node", "node /srv/n/dist/index.js", "", agent},
		{"/usr/bin/ollama", "ollama serve", "", agent},
		{py, "python3 plain.py", "", plain},
		{"/usr/bin/pypy3.10", "pypy3 plain.py", "", plain},
		{py, "/web/bin/python /web/bin/gunicorn site:app", "", plain},
		{py, "/usr/bin/python3 plain.py", "VIRTUAL_ENV=/venv", plain},
		{py, "python3 plain.py /var/log/crewai", "", plain},
		{py, "/venv/bin/python -m pip install crewai", "", plain},
		{py, "/venv/bin/python /venv/bin/supervisord", "", plain},
		{"/usr/bin/node", "node site.js", "", ""},
		{"/usr/sbin/cron", "cron", "CREWAI_STORAGE_DIR=/data", ""},
	} {
		w := newWorld()
		parent := w.add(1, c.exe, c.command)
		w.environ[parent.PID] = []string{c.environ}
		tool := w.add(w.add(parent.PID, "/usr/bin/make", "make").PID, "/usr/bin/dash", "sh -c true")
		if f, _ := w.judge(tool); f.Rule != c.want {
			t.Errorf("%s: got %q, want %q", c.command, f.Rule, c.want)
		}
	}
}

func TestAProcessWithATitleIsKnownByItsLibraries(t *testing.T) {
	w := newWorld()
	w.maps = "7f00-7f01 r-xp 00000000 08:01 42   /venv/lib/python3.13/site-packages/setproctitle/_s.so\n"
	if f, _ := w.judge(w.add(1, py, "gunicorn: master")); f.Rule != "agent" {
		t.Errorf("%+v", f)
	}
}

func TestTheTargetIsTheAgentsWholeTreeAndNoMore(t *testing.T) {
	w := newWorld()
	supervisor := w.add(1, py, "/venv/bin/python /venv/bin/supervisord")
	w.add(supervisor.PID, "/usr/bin/postgres", "postgres")
	master := w.add(supervisor.PID, py, "/venv/bin/python /venv/bin/gunicorn app")
	first, second := w.add(master.PID, py, "/venv/bin/python /venv/bin/gunicorn app"), w.add(master.PID, py, "/venv/bin/python /venv/bin/gunicorn app")
	sshd := w.add(master.PID, "/usr/sbin/sshd", "sshd")
	w.add(sshd.PID, "/usr/bin/vim", "vim")
	tool := w.add(first.PID, "/usr/bin/bash", "bash -i")
	w.socket(tool, 0, "192.0.2.2:50000", "192.0.2.66:443")
	if f, members := w.judge(tool); f.Level != incident.Confirmed || !slices.Equal(members, []int{master.PID, first.PID, second.PID, tool.PID}) {
		t.Errorf("%s, with members %v", f.Level, members)
	}
}

func TestAnInetdServiceIsExcusedAndABindShellIsNot(t *testing.T) {
	for server, want := range map[string]incident.Level{"/usr/sbin/xinetd": incident.Info, "/usr/bin/socat": incident.Confirmed, "/tmp/inetd": incident.Confirmed} {
		w := newWorld()
		parent := w.add(1, server, "serve")
		parent.UID = 1500
		w.socket(parent, 3, "0.0.0.0:6556", "")
		tool := w.add(parent.PID, "/usr/bin/bash", "bash /usr/bin/check_mk_agent")
		w.socket(tool, 1, "192.0.2.2:6556", "192.0.2.9:50000")
		if f, _ := w.judge(tool); f.Level != want {
			t.Errorf("below %s: %+v", server, f)
		}
	}
}

func TestWhichPeersAreUnexpected(t *testing.T) {
	api := config.Peer{Net: netip.MustParsePrefix("192.0.2.9/32")}
	for _, c := range []struct {
		exe, peer string
		site      Site
		want      incident.Level
	}{
		{"curl", "192.0.2.66:443", Site{}, incident.Suspicious},
		{"curl", "192.0.2.66:9001", Site{}, incident.Confirmed},
		{"curl", "169.254.169.254:80", Site{}, incident.Confirmed},
		{"curl", "127.0.0.1:11434", Site{}, incident.Suspicious},
		{"curl", "192.0.2.66:443", Site{Expected: []config.Peer{api}, Baseline: true}, incident.Confirmed},
		{"nc.openbsd", "192.0.2.66:443", Site{}, incident.Confirmed},
		{"nc.openbsd", "192.0.2.9:25", Site{Expected: []config.Peer{api}}, incident.Suspicious},
	} {
		w := newWorld()
		tool := w.add(w.add(1, py, "/venv/bin/python run.py").PID, "/usr/bin/"+c.exe, c.exe)
		w.site = c.site
		w.socket(tool, 3, "192.0.2.2:50000", c.peer)
		if f, _ := w.judge(tool); f.Level != c.want {
			t.Errorf("%s to %s: %s", c.exe, c.peer, f.Level)
		}
	}
}

func TestBusyboxIsWhatItsArgumentsSay(t *testing.T) {
	for command, want := range map[string]string{"sh -c true": RuleToolBelowAgent, "busybox nc -l": RuleToolBelowAgent, "sleep 5": ""} {
		w := newWorld()
		if f, _ := w.judge(w.add(w.add(1, py, "/venv/bin/python run.py").PID, "/bin/busybox", command)); f.Rule != want {
			t.Errorf("%s: %q", command, f.Rule)
		}
	}
}

func TestAFoldersNameConfirmsNothing(t *testing.T) {
	w := newWorld()
	tool := w.add(w.add(1, py, "python3 /srv/crewai/backup.py").PID, "/usr/bin/nc", "nc")
	w.socket(tool, 3, "192.0.2.2:50000", "192.0.2.9:9000")
	if f, _ := w.judge(tool); f.Level != incident.Suspicious {
		t.Errorf("%+v", f)
	}
}
