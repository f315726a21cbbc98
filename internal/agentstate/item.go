package agentstate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"unicode/utf8"

	"firebreak/internal/incident"
	"firebreak/providers/files"
	"firebreak/steps"
)

// An Item is a file or folder of agent state that exists now.
type Item struct {
	files.Tree
	What string
	// Targets is empty for a --state-dir.
	Targets []string
	// Aliases are the paths by which it was reached through trusted symlinks.
	Aliases []string
	// Inside says that it exists only in a workload's own filesystem.
	Inside bool
	// Owner is its user's id.
	Owner int
	Holds files.Manifest
}

// Record returns the item as the case has it, which may be out of date.
func (i Item) Record(c *incident.State) (incident.AgentState, bool) {
	records := c.AgentState.Where(func(r incident.AgentState) bool {
		return r.Path == Spell(i.Path) && r.Inside == i.Inside && (r.Target == "") == i.Contents
	})
	for _, r := range records {
		if r.Digest == i.Holds.Digest() {
			return r, true
		}
	}
	if len(records) == 0 {
		return incident.AgentState{}, false
	}
	return records[len(records)-1], true
}

// Spell returns a path as the case writes it. JSON would lose bytes that are not
// UTF-8, so such a path is quoted; no other starts with a quote.
func Spell(p string) string {
	if utf8.ValidString(p) {
		return p
	}
	return strconv.Quote(p)
}

// TreeOf returns the place on the host that a record is about.
func TreeOf(r incident.AgentState) files.Tree {
	p, err := strconv.Unquote(r.Path)
	if err != nil {
		p = r.Path
	}
	return files.Tree{Path: p, Contents: r.Target == ""}
}

// Verify reads a record's archive back, and returns what it holds.
func Verify(env *steps.Env, r incident.AgentState) (files.Manifest, error) {
	archive, err := env.Open(r.Archive)
	if err != nil {
		return files.Manifest{}, fmt.Errorf("the archive %s cannot be opened: %w", r.Archive, err)
	}
	defer archive.Close()
	m, err := files.ReadManifest(TreeOf(r), archive)
	if err == nil && m.Digest() != r.Digest {
		err = errors.New("it does not hold what was archived")
	}
	if err != nil {
		return files.Manifest{}, fmt.Errorf("the archive %s is damaged: %w", r.Archive, err)
	}
	return m, nil
}

// Remains looks at a record's place again. It returns what a purge would still
// have to remove there, and what none ever does.
func Remains(ctx context.Context, env *steps.Env, r incident.AgentState) (left, skipped []string, err error) {
	tree := TreeOf(r)
	m, err := env.Files.Pack(ctx, tree, io.Discard)
	if errors.Is(err, files.ErrSymlink) {
		// A link on the way matters only if the agent would find something there.
		if _, behind := fs.Lstat(env.Files.FS(ctx, incident.Pin{}), inView(tree.Path)); errors.Is(behind, fs.ErrNotExist) {
			err = behind
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	return m.Beyond(files.Manifest{}), m.Skipped, err
}
