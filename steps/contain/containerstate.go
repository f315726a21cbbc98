package contain

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"firebreak/internal/agentstate"
	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
)

// A containerPlace is where a framework may keep state.
type containerPlace struct{ path, what string }

// containerStatePlaces goes by name alone, since the API lists a folder only by
// sending all that is in it. These are copied and never purged, so too many does no harm.
func containerStatePlaces(t incident.Target) (places []containerPlace) {
	add := func(dir, what string, names ...string) {
		for _, name := range names {
			name = path.Join("/", dir, name)
			if !slices.ContainsFunc(places, func(p containerPlace) bool { return p.path == name }) {
				places = append(places, containerPlace{name, what})
			}
		}
	}
	database := func(name string) []string { return []string{name, name + "-wal", name + "-shm", name + "-journal"} }
	from := func(dir, name string) string {
		if path.IsAbs(name) {
			return path.Clean(name)
		}
		return path.Join("/", dir, name)
	}
	setting := t.Settings["CREWAI_STORAGE_DIR"]
	data := from(t.Cwd, cmp.Or(t.Settings["XDG_DATA_HOME"], path.Join(t.Home, ".local/share")))
	base := from(data, cmp.Or(setting, "./"+path.Base(t.Cwd)))
	if slices.Contains([]string{"/", data, t.Cwd, t.Home}, base) {
		// The folder holds much else, so only CrewAI's own names are taken.
		for _, name := range []string{"latest_kickoff_task_outputs.db", "long_term_memory_storage.db", "flow_states.db", "chroma.sqlite3"} {
			add(base, "CrewAI database", database(name)...)
		}
		add(base, "CrewAI memory", "short_term", "entities", "memory", "knowledge", "qdrant")
	} else {
		add(base, "CrewAI storage folder", ".")
	}
	if setting != "" && !path.IsAbs(setting) {
		add(t.Cwd, "CrewAI memory", setting+"/memory")
	}
	add(t.Cwd, "CrewAI memory", ".crewai/memory")
	add(t.Cwd, "CrewAI checkpoints", append(database(".checkpoints.db"), ".checkpoints")...)
	add(t.Cwd, "CrewAI training pickle", "training_data.pkl", "trained_agents_data.pkl")
	add(t.Home, "CrewAI state, where the hardening guide expects it", ".crewai/db", ".cache/crewai")
	add(t.Cwd, "LangGraph development server state", ".langgraph_api")
	add(t.Cwd, "AutoGen state", ".cache/41", ".cache/42", "logs.db", "tmp/db", "tmp/teachable_agent_db")
	add(t.Cwd, "local vector store", "chroma", ".chroma", "chroma_db", "chromadb", ".qdrant", "qdrant_data", "qdrant_db")
	return places
}

// state archives, through the API, the agent state of a container whose files this host does not show.
func (s *containerCapture) state(ctx context.Context, env *steps.Env, n containerNow) (items int, failures error) {
	for _, place := range containerStatePlaces(n.target) {
		archive, err := env.Docker.Archive(ctx, n.ID, place.path)
		if err != nil {
			if !errors.Is(err, docker.ErrNotFound) {
				env.Gap(place.path, err)
			}
			continue
		}
		pack, name := &containerPack{env: env, id: n.ID, room: s.MaxMiB << 20}, agentstate.Spell(place.path)
		stored, err := pack.store("state-"+path.Base(name)+".tar", name, func() error { return pack.take(archive, path.Dir(place.path), true) })
		_ = archive.Close()
		if pack.reportLeft(name); err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		env.Report(incident.AgentState{Path: name, Target: n.target.ID, What: place.what, Inside: true,
			Archive: stored.Path, Digest: stored.SHA256, Files: pack.files, Bytes: pack.bytes})
		items++
	}
	return items, failures
}
