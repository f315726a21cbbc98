package files

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// The caps on one tree.
const (
	maxBytes   = 4 << 30
	maxEntries = 100_000
	maxDepth   = 32
)

var (
	errTooBig  = errors.New("it is over the cap of 4 GiB")
	errTooMany = errors.New("it is over the cap of 100,000 entries")
	errTooDeep = errors.New("it is over the cap of 32 levels")
)

// A Manifest says what a tree, or an archive of one, holds.
type Manifest struct {
	// Files counts the entries that are not folders.
	Files int
	Bytes int64
	// Skipped lists the mount points, sockets and devices, which are left alone.
	Skipped []string
	// Links describes the symlinks. Only Pack sets this and Skipped.
	Links []string

	tree    Tree
	entries map[string]content
	inodes  map[[2]uint64]bool
}

// content is what has to match for an entry to count as archived.
type content struct {
	kind byte // a tar type flag
	// value is a file's hash, or where a link points.
	value string
}

func newManifest(t Tree) Manifest {
	return Manifest{tree: t, entries: map[string]content{}, inodes: map[[2]uint64]bool{}}
}

// admit holds an entry against the caps, before any of it is read.
func (m *Manifest) admit(name string, size int64) error {
	switch {
	case size > maxBytes-m.Bytes:
		return errTooBig
	case len(m.entries)+len(m.Skipped) >= maxEntries:
		return errTooMany
	case strings.Count(name[len(m.tree.Path):], "/") > maxDepth:
		return errTooDeep
	}
	m.Bytes += size
	return nil
}

func (m *Manifest) add(name string, c content) {
	m.entries[name] = c
	if c.kind != tar.TypeDir {
		m.Files++
	}
}

// Digest covers the names and contents.
func (m Manifest) Digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(m.entries)) {
		fmt.Fprintf(sum, "%s\x00%c%s\x00", name, m.entries[name].kind, m.entries[name].value)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Has reports whether there is an entry with this full path.
func (m Manifest) Has(name string) bool {
	_, ok := m.entries[name]
	return ok
}

// HasFile reports whether Pack met this very file, under whatever name.
func (m Manifest) HasFile(i Info) bool { return m.inodes[[2]uint64{i.Device, i.Inode}] }

// Beyond returns, sorted, the paths that o lacks or has with other content. The
// folders that stay after any purge do not count.
func (m Manifest) Beyond(o Manifest) (names []string) {
	stays := map[string]bool{m.tree.Path: m.tree.Contents}
	for _, name := range m.Skipped {
		for ; name != "/"; name = path.Dir(name) {
			stays[name] = true
		}
	}
	for name, c := range m.entries {
		if !stays[name] && o.entries[name] != c {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ReadManifest reads an archive of t to its very end, and refuses one with an
// entry outside t.
func ReadManifest(t Tree, archive io.Reader) (Manifest, error) {
	return readArchive(t, archive, func(string, *tar.Header, io.Reader) error { return nil })
}

// readArchive calls visit for each entry, once that has been found in order.
func readArchive(t Tree, archive io.Reader, visit func(string, *tar.Header, io.Reader) error) (Manifest, error) {
	m, r := newManifest(t), tar.NewReader(archive)
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			// A stored file's hash is checked only when its end is read.
			_, err = io.Copy(io.Discard, archive)
			return m, err
		}
		if err != nil {
			return m, err
		}
		name := "/" + strings.TrimSuffix(h.Name, "/")
		if err := m.vet(name, h); err != nil {
			return m, err
		}
		sum := sha256.New()
		body := io.TeeReader(r, sum)
		if err := visit(name, h, body); err != nil {
			return m, err
		}
		if _, err := io.Copy(io.Discard, body); err != nil {
			return m, err
		}
		c := content{h.Typeflag, h.Linkname}
		if c.kind == tar.TypeReg {
			c.value = string(sum.Sum(nil))
		}
		m.add(name, c)
	}
}

// vet admits the tree's top, and after that only entries of folders already seen.
func (m *Manifest) vet(name string, h *tar.Header) error {
	inFolder := m.entries[path.Dir(name)].kind == tar.TypeDir
	switch {
	case name != path.Clean(name) || m.Has(name) || (name != m.tree.Path && !inFolder):
		return fmt.Errorf("the archive has an entry out of place: %q", h.Name)
	case !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink, tar.TypeFifo}, h.Typeflag):
		return fmt.Errorf("the archive has an entry of a type that is never stored: %q", h.Name)
	}
	return m.admit(name, h.Size)
}
