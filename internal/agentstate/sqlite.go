package agentstate

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A schema recognises a framework's database, which may have any name.
type schema struct {
	what string
	// mark is a table that it always has, and column a name that is its own.
	mark, column string
	others       []string
}

var schemas = []schema{
	{"LangGraph checkpoints", "checkpoints", "parent_checkpoint_id",
		[]string{"writes", "store", "store_migrations", "store_vectors", "vector_migrations"}},
	{"AutoGen runtime log", "chat_completions", "invocation_id",
		[]string{"agents", "oai_wrappers", "oai_clients", "version", "events", "function_calls"}},
}

const (
	maxPage     = 64 << 10
	maxLog      = 4 << 20
	fileHeader  = 100
	logHeader   = 32
	frameHeader = 24
)

var createTable = regexp.MustCompile("CREATE TABLE (?:IF NOT EXISTS )?[\"'`\\[]?(\\w+)")

// databases finds SQLite files in a folder by their tables.
func (f *finder) databases(dir string) {
	for _, e := range f.list(dir) {
		p := path.Join(dir, e.Name())
		if !matches(e.Name(), "*.db", "*.sqlite", "*.sqlite3") || slices.ContainsFunc(f.found, func(c candidate) bool { return c.path == p }) {
			continue
		}
		text := f.schemaPage(p)
		var tables []string
		for _, m := range createTable.FindAllSubmatch(text, -1) {
			tables = append(tables, string(m[1]))
		}
		for _, s := range schemas {
			switch {
			case !slices.Contains(tables, s.mark) || !bytes.Contains(text, []byte(s.column)):
			case !slices.ContainsFunc(tables, s.foreign):
				f.named(dir, s.what, withLogs(e.Name())...)
			default:
				f.found = append(f.found, candidate{path: p, what: s.what, mixed: true})
			}
		}
	}
}

func (s schema) foreign(table string) bool {
	return table != s.mark && !slices.Contains(s.others, table) && !strings.HasPrefix(table, "sqlite_")
}

// schemaPage returns a database's first page, from its log where that is newer.
// A schema as small as these is all there; a larger one moves to other pages.
func (f *finder) schemaPage(database string) []byte {
	head := f.head(database, maxPage)
	if len(head) <= fileHeader || !bytes.HasPrefix(head, []byte("SQLite format 3\x00")) {
		return nil
	}
	size := int(binary.BigEndian.Uint16(head[16:]))
	if size < 512 {
		size = maxPage
	}
	first := head[:min(size, len(head))]
	log := f.head(database+"-wal", maxLog)
	for at := logHeader; at+frameHeader+size <= len(log); at += frameHeader + size {
		if binary.BigEndian.Uint32(log[at:]) == 1 {
			first = log[at+frameHeader:][:size]
		}
	}
	return first
}

func (f *finder) head(p string, n int64) []byte {
	data, err := readHead(f.fs, p, n)
	f.exists(p, err)
	return data
}

// readHead returns the start of a regular file, and nothing for any other.
func readHead(view fs.FS, p string, n int64) ([]byte, error) {
	if info, err := fs.Stat(view, inView(p)); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := view.Open(inView(p))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, n))
}
