package files

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

var tarKinds = map[fs.FileMode]byte{
	0: tar.TypeReg, fs.ModeDir: tar.TypeDir, fs.ModeSymlink: tar.TypeSymlink, fs.ModeNamedPipe: tar.TypeFifo,
}

// holdParent holds the way to the folder that the tree is in.
func (t Tree) holdParent() (trail, error) {
	if !path.IsAbs(t.Path) || t.Path != path.Clean(t.Path) || t.Path == "/" {
		return nil, fmt.Errorf("%w: not a clean path below the root", fs.ErrInvalid)
	}
	way, err := resolve(t.Through, path.Dir(t.Path), followNone)
	if err != nil {
		return nil, err
	}
	if err := way.admitsTree(); err != nil {
		_ = way.Close()
		return nil, err
	}
	return way, nil
}

func (t trail) admitsTree() error {
	switch {
	case t.end().info.Link != "":
		return t.notFollowed()
	case !t.end().info.Mode.IsDir():
		return errNoFolder
	}
	for i, h := range t {
		if h.isCase() {
			return fmt.Errorf("%w: %s", ErrCase, t[:i+1].path())
		}
	}
	return nil
}

// admitsTop refuses a tree of a folder's contents whose folder is now something else.
func (t Tree) admitsTop(h *handle) error {
	if t.Contents && h.info.Link != "" {
		return fmt.Errorf("%w: %s points to %s", ErrSymlink, t.Path, h.info.Link)
	}
	if t.Contents && !h.info.Mode.IsDir() {
		return errors.New("not a folder")
	}
	return nil
}

func (h *handle) isCase() bool {
	for name, kind := range map[string]fs.FileMode{"journal.jsonl": 0, "originals": fs.ModeDir} {
		part, err := h.child(name)
		if err != nil {
			return false
		}
		_ = part.Close()
		if part.info.Mode.Type() != kind {
			return false
		}
	}
	return true
}

// content reads the held entry, and copies a file's bytes to w. Of a file that
// is growing, it takes as much as there was when it was first held.
func (h *handle) content(name string, w io.Writer) (content, error) {
	c := content{tarKinds[h.info.Mode.Type()], h.info.Link}
	if c.kind != tar.TypeReg {
		return c, nil
	}
	f, err := h.open(name)
	if err != nil {
		return c, failed("open", name, err)
	}
	defer f.Close()
	sum := sha256.New()
	if _, err = io.CopyN(io.MultiWriter(sum, w), f, h.info.Size); errors.Is(err, io.EOF) {
		err = failed("read", name, errors.New("the file shrank meanwhile"))
	}
	c.value = string(sum.Sum(nil))
	return c, err
}
