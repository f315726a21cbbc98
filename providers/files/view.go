package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"firebreak/internal/deadline"
	"firebreak/internal/incident"
)

// FS implements Reader.
func (*Disk) FS(ctx context.Context, through incident.Pin) fs.FS { return view{ctx, through} }

// A view is the filesystem as one process sees it.
type view struct {
	ctx     context.Context
	through incident.Pin
}

func inView[T any](v view, op, name string, f func(incident.Pin, string) (T, error)) (T, error) {
	return bounded(v.ctx, op, name, func() (none T, _ error) {
		// Unlike io/fs, a real filesystem allows names that are not UTF-8.
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
			return none, fs.ErrInvalid
		}
		return f(v.through, name)
	})
}

func (v view) Stat(name string) (fs.FileInfo, error)  { return inView(v, "stat", name, statInView) }
func (v view) Lstat(name string) (fs.FileInfo, error) { return inView(v, "lstat", name, lstatInView) }
func (v view) ReadLink(name string) (string, error)   { return inView(v, "readlink", name, linkInView) }

func (v view) Open(name string) (fs.File, error) {
	f, err := inView(v, "open", name, openInView)
	if err != nil {
		return nil, err
	}
	return &viewFile{ReadCloser: deadline.Reader(v.ctx, f), file: f, view: v, name: name}, nil
}

func (v view) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := inView(v, "list", name, func(through incident.Pin, name string) ([]fs.DirEntry, error) {
		f, err := openInView(through, name)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return readAll(f.ReadDir)
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return v.adopt(name, entries), err
}

// adopt has the entries describe themselves through the view. Left alone, they
// would look their names up from our own root.
func (v view) adopt(dir string, entries []fs.DirEntry) []fs.DirEntry {
	for i, e := range entries {
		entries[i] = viewEntry{e, v, dir}
	}
	return entries
}

type viewEntry struct {
	fs.DirEntry
	view view
	dir  string
}

func (e viewEntry) Info() (fs.FileInfo, error) { return e.view.Lstat(path.Join(e.dir, e.Name())) }

type viewFile struct {
	io.ReadCloser
	file *os.File
	view view
	name string
}

func (f *viewFile) Stat() (fs.FileInfo, error) {
	return bounded(f.view.ctx, "stat", f.name, f.file.Stat)
}

func (f *viewFile) ReadDir(n int) ([]fs.DirEntry, error) {
	entries, err := bounded(f.view.ctx, "list", f.name, func() ([]fs.DirEntry, error) {
		if n <= 0 {
			return readAll(f.file.ReadDir)
		}
		return f.file.ReadDir(n)
	})
	if errors.Is(err, io.EOF) {
		err = io.EOF
	}
	return f.view.adopt(f.name, entries), err
}
