package files

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"

	"golang.org/x/sys/unix"
)

type remover struct {
	pulse
	tree     Tree
	archived Manifest
	mount    string
	planted  []string
}

func remove(p pulse, t Tree, archived Manifest) ([]string, error) {
	way, err := t.holdParent()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer way.Close()
	r := remover{pulse: p, tree: t, archived: archived, mount: way.end().mount()}
	err = r.entry(way.end(), t.Path)
	return r.planted, err
}

// entry leaves what differs from the archive without an error: the proof is what tells.
func (r *remover) entry(dir *handle, name string) error {
	if err := r.beat(); err != nil {
		return err
	}
	h, err := dir.child(path.Base(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return failed("stat", name, err)
	}
	defer h.Close()
	if name == r.tree.Path && r.tree.Contents {
		if err := r.tree.admitsTop(h); err != nil {
			return err
		}
		r.mount = h.mount()
		return r.empty(h, name)
	}
	want, known := r.archived.entries[name]
	switch {
	case h.mount() != r.mount:
		return nil
	case h.info.Link != "":
		if want != (content{tar.TypeSymlink, h.info.Link}) {
			r.planted = append(r.planted, name+" points to "+h.info.Link)
		}
		return r.unlink(dir, h, name)
	case !known || want.kind != tarKinds[h.info.Mode.Type()] || (want.kind == tar.TypeReg && h.info.Size > r.archived.Bytes):
		return nil
	case h.info.Mode.IsDir():
		return cmp.Or(r.empty(h, name), r.unlink(dir, h, name))
	}
	got, err := h.content(name, pulsedWriter{r.pulse, io.Discard})
	if err != nil || got != want {
		return err
	}
	return r.unlink(dir, h, name)
}

// empty goes on after an entry that cannot be removed, and returns the first error.
func (r *remover) empty(dir *handle, name string) error {
	if dir.isCase() {
		return failed("remove", name, ErrCase)
	}
	names, err := dir.names()
	err = failed("list", name, err)
	for _, base := range names {
		err = cmp.Or(err, r.entry(dir, path.Join(name, base)))
	}
	return err
}

// unlink removes a name if it still is the file that was examined, unchanged.
// Should it be swapped in the instant that is left, unlinking follows no link.
func (r *remover) unlink(dir, examined *handle, name string) error {
	now, err := dir.child(path.Base(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return failed("stat", name, err)
	}
	_ = now.Close()
	was, is, flags := examined.info, now.info, 0
	switch {
	case is.Device != was.Device || is.Inode != was.Inode:
		return nil
	case is.Mode.IsDir():
		flags = unix.AT_REMOVEDIR
	case is.Size != was.Size || !is.Modified.Equal(was.Modified):
		return nil
	}
	if err := r.beat(); err != nil {
		return err
	}
	err = unix.Unlinkat(dir.fd(), path.Base(name), flags)
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.ENOENT) {
		return nil
	}
	return failed("remove", name, err)
}
