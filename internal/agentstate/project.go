package agentstate

import (
	"path"
	"strings"
)

// storeNames are what projects call their local vector store. Content decides.
var storeNames = []string{
	"chroma", ".chroma", "chroma_db", "chromadb", "db", "tmp/db", "memory", "knowledge",
	"qdrant", ".qdrant", "qdrant_data", "qdrant_db", "qdrant_storage",
}

// workingFolder finds the state that frameworks keep beside the project's source.
func (f *finder) workingFolder(cwd string) {
	f.named(cwd, "CrewAI checkpoints", append(withLogs(".checkpoints.db"), ".checkpoints")...)
	f.named(cwd, "CrewAI training pickle", "training_data.pkl", "trained_agents_data.pkl")
	f.named(path.Join(cwd, ".crewai"), "CrewAI memory", "memory")
	f.named(cwd, "LangGraph development server state", ".langgraph_api")
	f.named(path.Join(cwd, "tmp"), "AutoGen teachable agent memory", "teachable_agent_db")
	for _, e := range f.list(path.Join(cwd, ".cache")) {
		// AutoGen names each cache after its seed.
		dir := path.Join(cwd, ".cache", e.Name())
		if strings.Trim(e.Name(), "0123456789") == "" && f.holds(dir, "cache.db") {
			f.add("AutoGen cache", dir)
		}
	}
	for _, name := range storeNames {
		f.vectorStore(path.Join(cwd, name), "local vector store")
	}
	f.databases(cwd)
}
