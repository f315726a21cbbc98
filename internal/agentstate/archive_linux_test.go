package agentstate

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	st "firebreak/internal/agentstate/statetest"
	"firebreak/internal/incident"
	"firebreak/internal/steptest"
	"firebreak/internal/testbox"
	"firebreak/providers/files"
	"firebreak/steps"
)

const (
	share   = "/home/u/.local/share"
	outputs = "latest_kickoff_task_outputs.db"
	index   = "0b6f1c2e-1111-4222-8333-444455556666"
)

func agent(cwd string, settings ...string) incident.Target {
	t := incident.Target{ID: "t1", Name: "worker", Agent: "CrewAI", Home: "/home/u", Cwd: cwd, Settings: map[string]string{}}
	for pair := range slices.Chunk(settings, 2) {
		t.Settings[pair[0]] = pair[1]
	}
	return t
}

func newCase(targets ...incident.Target) (*steps.Env, *steptest.Case) {
	env, c := steptest.New("archive")
	env.Files = files.New()
	for _, t := range targets {
		c.Confirm(t)
	}
	return env, c
}

func wantArchived(t *testing.T, env *steps.Env, want ...string) {
	t.Helper()
	_, err := Archive(t.Context(), env)
	st.Must(t, err)
	var got []string
	for _, r := range env.Case.AgentState.All() {
		got = append(got, r.Path)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("archived %q\nwant %q\ngaps %v", got, want, env.Case.Gaps)
	}
}

func wantGap(t *testing.T, env *steps.Env, cause string) {
	t.Helper()
	if !slices.ContainsFunc(env.Case.Gaps, func(g incident.Gap) bool { return strings.Contains(g.Cause, cause) }) {
		t.Errorf("no gap says %q: %v", cause, env.Case.Gaps)
	}
}

func wipe(t *testing.T) {
	t.Helper()
	for _, dir := range []string{"/home/u", "/srv/app", "/srv/data", "/srv/elsewhere"} {
		st.Must(t, os.RemoveAll(dir))
	}
}

func TestStateIsFoundWhereItReallyIs(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	for _, c := range []struct {
		name   string
		target incident.Target
		dir    string
		// Each of state is an item, or "item:entry" of one.
		state, others []string
	}{
		{"by working directory", agent("/srv/app"), share + "/app",
			[]string{outputs, outputs + "-wal", outputs + "-shm", "flow_states.db", "long_term_memory_storage.db", "memory:x",
				"short_term:role/x", "knowledge:x", "chroma.sqlite3", "chromadb-0f.lock", index + ":header.bin"},
			[]string{"notes.txt", "../other/" + outputs}},
		{"working directory /", agent("/"), share,
			[]string{outputs, "memory:memories.lance/data"},
			[]string{"knowledge/notes.txt", "keyrings/login", "qdrant/raft_state.json", "crewai/credentials/tokens.enc", index + "/x"}},
		{"working directory named crewai", agent("/srv/crewai"), share + "/crewai",
			[]string{outputs}, []string{"credentials/tokens.enc", "credentials/secret.key"}},
		{"XDG_DATA_HOME", agent("/srv/app", "XDG_DATA_HOME", "/srv/data"), "/srv/data/app", []string{outputs}, nil},
		{"absolute setting", agent("/srv/app", "CREWAI_STORAGE_DIR", "/srv/data/"), "/srv/data",
			[]string{outputs, "memory:x"}, []string{"qdrant/raft_state.json", "backup.tar"}},
		{"absolute setting that is the project", agent("/srv/app", "CREWAI_STORAGE_DIR", "/srv/app"), "/srv/app",
			[]string{outputs, "knowledge/chroma.sqlite3"}, []string{"memory/__init__.py", "knowledge/manual.pdf"}},
		{"relative setting", agent("/srv/app", "CREWAI_STORAGE_DIR", "store"), "/",
			[]string{share + "/store/" + outputs, "/srv/app/store/memory:memories.lance/x"}, []string{share + "/app/" + outputs}},
		{"beside the source", agent("/srv/app"), "/srv/app",
			[]string{".checkpoints:1.json", ".checkpoints.db", "trained_agents_data.pkl", ".langgraph_api:x.pckl", ".cache/41:cache.db",
				"chroma_db:chroma.sqlite3", "qdrant/meta.json", "qdrant/collection:c/storage.sqlite", "tmp/teachable_agent_db:x"},
			[]string{"main.py", ".env", "memory/store.py", "knowledge/a.txt", ".cache/pip/x", ".cache/7/x", "chroma/__init__.py", "qdrant/compose.yaml", "app.db"}},
		{"the guide's paths", agent("/srv/app"), "/home/u",
			[]string{".crewai/db:x", ".cache/crewai:x"}, []string{".crewai/skills/x", ".cache/pip/x", ".config/crewai/settings.json"}},
	} {
		t.Log(c.name)
		wipe(t)
		st.Lay(t, c.dir, c.others...)
		var want []string
		for _, s := range c.state {
			st.Lay(t, c.dir, strings.Replace(s, ":", "/", 1))
			item, _, _ := strings.Cut(s, ":")
			want = append(want, strings.TrimPrefix(c.dir+"/"+item, "//"))
		}
		env, _ := newCase(c.target)
		if wantArchived(t, env, want...); len(env.Case.Gaps) > 0 {
			t.Errorf("gaps: %v", env.Case.Gaps)
		}
	}
}

func TestDatabasesAreKnownByTheirTables(t *testing.T) {
	if !testbox.Enter(t, testbox.Python) {
		return
	}
	st.Lay(t, "/srv/app", "pipe.db|")
	// Exiting without a close leaves the schema in the log alone, as a live agent does.
	out, err := exec.Command("python3", "-c", `
import os, sqlite3
graph = "create table if not exists checkpoints(thread_id, parent_checkpoint_id); create table writes(x);"
held = []
for name, sql in {"graph.sqlite": "pragma journal_mode=wal;" + graph, "mixed.db": graph + "create table users(x)",
        "logs.db": "create table chat_completions(invocation_id)", "race.db": "create table checkpoints(km)"}.items():
    held.append(sqlite3.connect("/srv/app/" + name))
    held[-1].executescript(sql)
os._exit(0)`).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	env, _ := newCase(agent("/srv/app"))
	wantArchived(t, env, "/srv/app/graph.sqlite", "/srv/app/graph.sqlite-wal", "/srv/app/graph.sqlite-shm", "/srv/app/logs.db")
	wantGap(t, env, "beside other tables")
}

func TestAPlantedSymlinkIsAGapAtEachLevel(t *testing.T) {
	if !testbox.Enter(t, testbox.Root) {
		return
	}
	parts := []string{".local", "share", "app", "memory", "f"}
	for level := range parts {
		wipe(t)
		link := strings.Join(parts[:level+1], "/")
		st.Lay(t, "/srv/elsewhere", strings.Join(parts, "/")+"=not the agent's")
		st.Lay(t, "/home/u", link+" -> /srv/elsewhere/"+link)
		st.Give(t, "/home/u", 1000)
		target := agent("/srv/app")
		target.UID = 1000
		env, c := newCase(target)
		if level < 3 {
			wantArchived(t, env)
		} else {
			wantArchived(t, env, share+"/app/memory")
		}
		wantGap(t, env, "points to /srv/elsewhere/"+link)
		for _, data := range c.Stored {
			if strings.Contains(string(data), "not the agent's") {
				t.Errorf("%s was followed", link)
			}
		}
	}
}

func TestStateDirsThatAreRefused(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, "/", share+"/x", "/home/u/.ssh/id", "/srv/f", "/srv/link -> /home/u", "/srv/held/c/journal.jsonl", "/srv/held/c/originals/x",
		"/srv/jail/etc/passwd", "/srv/jail/usr/")
	for dir, cause := range map[string]string{
		"/": "root folder", "/srv/jail": "root folder", "/home/u/": "home folder", "/root": "home folder", "/home": "share",
		"/var/lib": "share", "/tmp": "share", share: "share", "/srv/link/.local/../../u": "home folder", "/etc/ssl": "system folder",
		"/proc/1/root/srv/held": "system folder", "/home/u/.ssh": "credentials", "/srv/link": "points to", "/srv/f": "not a folder",
		"/srv/held": "case folder", "/srv/held/c/originals": "case folder", "state": "not absolute", "/srv/none": "does not exist",
	} {
		env, c := newCase()
		env.Options.StateDirs = []string{dir}
		wantArchived(t, env)
		if wantGap(t, env, cause); len(c.Stored) > 0 {
			t.Errorf("%s was stored", dir)
		}
	}
}

func TestTheSameStateIsStoredOnce(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, "/srv/app", ".checkpoints/1")
	second := agent("/srv/app")
	second.ID = "t2"
	env, c := newCase(agent("/srv/app"), second)
	for i, want := range []int{1, 1, 2} {
		if i == 2 {
			st.Lay(t, "/srv/app", ".checkpoints/2")
		}
		if wantArchived(t, env, "/srv/app/.checkpoints", "/srv/app/.checkpoints"); len(c.Stored) != want {
			t.Errorf("call %d: %d archives", i, len(c.Stored))
		}
	}
}

type fullDisk struct{ steps.Recorder }

func (fullDisk) Original(string, string, func(io.Writer) error) (incident.Artifact, error) {
	return incident.Artifact{}, syscall.ENOSPC
}

func TestStateThatCannotBeStoredIsAnError(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, "/srv/app", "training_data.pkl")
	env, c := newCase(agent("/srv/app"))
	env.Recorder = fullDisk{c}
	if _, err := Archive(t.Context(), env); !errors.Is(err, syscall.ENOSPC) || env.Case.AgentState.Len() != 0 {
		t.Errorf("on a full disk: %v", err)
	}
	env.Recorder = c
	st.Lay(t, "/srv/app", ".checkpoints/big")
	st.Must(t, os.Truncate("/srv/app/.checkpoints/big", 5<<30))
	if _, err := Archive(t.Context(), env); err == nil || !strings.Contains(err.Error(), "cap") || env.Case.AgentState.Len() != 1 {
		t.Errorf("over the cap: %v, %v", err, env.Case.AgentState.All())
	}
}

func TestStateInAContainer(t *testing.T) {
	if !testbox.Enter(t, testbox.Root) {
		return
	}
	st.Lay(t, "/srv", "app/training_data.pkl=the host's", "c/srv/app/training_data.pkl=its own", "data/"+outputs, "c/srv/data/")
	st.Must(t, syscall.Mount("/srv/data", "/srv/c/srv/data", "", syscall.MS_BIND, ""))
	pin, stop := st.Contained(t, "/srv/c")
	target := agent("/srv/app", "CREWAI_STORAGE_DIR", "/srv/data")
	target.OwnRoot, target.Root, target.Members = true, incident.Pin{PID: 30000, Start: 1}, []incident.Pin{pin}
	env, c := newCase(target)
	wantArchived(t, env, "/srv/app/training_data.pkl", "/srv/data/"+outputs)
	for _, r := range env.Case.AgentState.All() {
		if own := strings.Contains(string(c.Stored[r.Archive]), "its own"); r.Inside != own || own != strings.HasSuffix(r.Path, ".pkl") {
			t.Errorf("%+v", r)
		}
	}
	stop()
	if items, problems := Survey(t.Context(), env); len(items) != 1 || items[0].Path != "/srv/data/"+outputs || len(problems) > 0 {
		t.Errorf("after it ended: %v, %v", items, problems)
	}
}
