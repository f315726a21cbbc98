package agentstate

import (
	"io/fs"
	"path"
	"regexp"
)

// storeDepth reaches CrewAI's <memory type>/<roles>/ and LanceDB's tables.
const storeDepth = 2

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// vectorStore adds what a folder with a generic name holds of a vector store:
// the folder itself only if it holds nothing else.
func (f *finder) vectorStore(dir, what string) {
	// Where many services keep their data, only the workload's own can be its state.
	if parts := f.storeParts(dir, storeDepth); len(parts) > 0 && (!common(path.Dir(dir)) || f.owns(dir)) {
		f.add(what, parts...)
	}
}

func (f *finder) owns(p string) bool {
	info, err := fs.Stat(f.fs, inView(p))
	return err == nil && identify(info).uid == f.target.UID
}

func (f *finder) storeParts(dir string, depth int) []string {
	entries := f.list(dir)
	if len(entries) == 0 || f.isQdrantServer(dir) {
		return nil
	}
	taken := map[string]bool{}
	for _, p := range f.chromaParts(dir) {
		taken[p] = true
	}
	localQdrant := f.holds(dir, "meta.json") && f.holds(dir, "collection")
	var parts []string
	whole := 0
	for _, e := range entries {
		p := path.Join(dir, e.Name())
		var of []string
		switch {
		case taken[p], matches(e.Name(), "*.lance", "qdrant-edge"),
			localQdrant && matches(e.Name(), "meta.json", ".lock", "collection"):
			of = []string{p}
		case e.IsDir() && depth > 0:
			of = f.storeParts(p, depth-1)
		}
		if parts = append(parts, of...); len(of) == 1 && of[0] == p {
			whole++
		}
	}
	if whole == len(entries) {
		return []string{dir}
	}
	return parts
}

// chromaParts returns Chroma's own files in a folder: its database, CrewAI's
// locks, and the indexes, which are folders named by a UUID.
func (f *finder) chromaParts(dir string) (parts []string) {
	for _, e := range f.list(dir) {
		p := path.Join(dir, e.Name())
		if matches(e.Name(), append(withLogs("chroma.sqlite3"), chromaLock)...) ||
			(uuid.MatchString(e.Name()) && f.isChromaIndex(p)) {
			parts = append(parts, p)
		}
	}
	return parts
}

func (f *finder) isChromaIndex(dir string) bool {
	beside := path.Dir(dir)
	return f.holds(dir, "data_level0.bin", "link_lists.bin", "index_metadata.pickle") ||
		(!common(beside) && f.holds(beside, "chroma.sqlite3"))
}

// isQdrantServer tells a server's data from the client's local mode.
func (f *finder) isQdrantServer(dir string) bool { return f.holds(dir, "raft_state.json") }
