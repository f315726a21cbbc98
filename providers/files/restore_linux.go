package files

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A level is a folder that is being filled.
type level struct {
	name string
	// dir is nil where something else is in the folder's place.
	dir *handle
	// made is the header of a folder that we created. One that was there keeps its own attributes.
	made *tar.Header
}

type restorer struct {
	pulse
	tree   Tree
	levels []level
	kept   []string
}

func restore(p pulse, t Tree, archive io.Reader, kept []string) ([]string, error) {
	way, err := t.holdParent()
	if err != nil {
		return kept, err
	}
	defer way.Close()
	r := restorer{p, t, []level{{name: path.Dir(t.Path), dir: way.end()}}, kept}
	_, err = readArchive(t, archive, func(name string, h *tar.Header, body io.Reader) error {
		return failed("restore", name, r.entry(name, h, body))
	})
	return r.kept, cmp.Or(err, r.ascend(path.Dir(t.Path)))
}

// ascend finishes the folders below the one with this name.
func (r *restorer) ascend(name string) (err error) {
	for last := len(r.levels) - 1; last > 0 && r.levels[last].name != name; last-- {
		l := r.levels[last]
		r.levels = r.levels[:last]
		if l.made != nil {
			err = cmp.Or(err, failed("restore", l.name, l.dir.dress(l.made)))
		}
		if l.dir != nil {
			_ = l.dir.Close()
		}
	}
	return err
}

func (r *restorer) entry(name string, h *tar.Header, body io.Reader) error {
	if err := r.ascend(path.Dir(name)); err != nil {
		return err
	}
	parent := r.levels[len(r.levels)-1]
	if parent.name != path.Dir(name) {
		return fmt.Errorf("the archive has an entry out of order: %q", h.Name)
	}
	next := level{name: name}
	if h.Typeflag == tar.TypeDir {
		defer func() { r.levels = append(r.levels, next) }()
	}
	if parent.dir == nil || r.logOfKept(name) {
		return nil
	}
	there, err := parent.dir.child(path.Base(name))
	if errors.Is(err, fs.ErrNotExist) {
		if h.Typeflag != tar.TypeDir {
			return parent.dir.create(path.Base(name), h, body)
		}
		if next.dir, err = parent.dir.createFolder(path.Base(name), h); err == nil {
			next.made = h
		}
		return err
	}
	if err != nil {
		return err
	}
	onMount := there.mount() == parent.dir.mount() || (name == r.tree.Path && r.tree.Contents)
	if onMount && h.Typeflag == tar.TypeDir && there.info.Mode.IsDir() {
		next.dir = there
		return nil
	}
	defer there.Close()
	same, err := r.same(there, name, h, body)
	if err == nil && (!same || !onMount) {
		r.kept = append(r.kept, name)
	}
	return err
}

// same reports whether an entry is already back, or was never removed.
func (r *restorer) same(there *handle, name string, h *tar.Header, body io.Reader) (bool, error) {
	switch {
	case tarKinds[there.info.Mode.Type()] != h.Typeflag:
		return false, nil
	case h.Typeflag != tar.TypeReg:
		return there.info.Link == h.Linkname, nil
	case there.info.Size != h.Size:
		return false, nil
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, body); err != nil {
		return false, err
	}
	c, err := there.content(name, pulsedWriter{r.pulse, io.Discard})
	return c.value == string(sum.Sum(nil)), err
}

func (r *restorer) logOfKept(name string) bool {
	return slices.ContainsFunc([]string{"-wal", "-shm", "-journal"}, func(suffix string) bool {
		database, ok := strings.CutSuffix(name, suffix)
		return ok && slices.Contains(r.kept, database)
	})
}
