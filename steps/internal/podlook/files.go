package podlook

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// The exit codes by which a script says why it read nothing.
	exitMissing, exitDenied = 44, 45

	// A pipe or a device would never end, so only a regular file is read.
	copyScript = `[ -f "$1" ] || exit 44; [ -r "$1" ] || exit 45; exec cat "$1"`
	listScript = `[ -d "$1" ] || exit 44; [ -r "$1" ] && cd "$1" || exit 45
for f in * .[!.]* ..?*; do
	if [ -d "./$f" ]; then kind=d; elif [ -f "./$f" ]; then kind=f; else continue; fi
	if [ -L "./$f" ]; then link=l; else link=-; fi
	printf '%s%s%s\000' $kind $link "$f"
done`

	maxListing = 1 << 20
	maxOpened  = 4 << 20
	copyLimit  = 2 * time.Minute
)

// Copy writes at most limit bytes of a regular file, and ErrTooLong if there were more.
func (s *Shell) Copy(w io.Writer, name string, limit int64) error {
	return pathError(name, s.run(copyScript, name, w, limit, copyLimit))
}

// head returns the start of a file.
func (s *Shell) head(name string, limit int64) (*bytes.Reader, error) {
	var data bytes.Buffer
	err := s.run(copyScript, name, &data, limit, quickLimit)
	if errors.Is(err, ErrTooLong) {
		err = nil
	}
	return bytes.NewReader(data.Bytes()), pathError(name, err)
}

func pathError(name string, err error) error {
	switch exit, _ := errors.AsType[exitError](err); {
	case err == nil:
		return nil
	case exit.code == exitMissing:
		err = fs.ErrNotExist
	case exit.code == exitDenied:
		err = fs.ErrPermission
	}
	return &fs.PathError{Op: "read", Path: name, Err: err}
}

// FS is the container's folders and regular files. Each folder is listed once,
// so that asking after a name that is not there costs nothing.
func (s *Shell) FS() fs.FS { return remote{s} }

type remote struct{ *Shell }

type listing struct {
	entries []entry
	err     error
}

func (r remote) list(dir string) ([]entry, error) {
	l, done := r.listed[dir]
	if done {
		return l.entries, l.err
	}
	if info, err := r.Stat(dir); err != nil || !info.IsDir() {
		return nil, errors.Join(err, notFolder(info))
	}
	var answer bytes.Buffer
	l.err = pathError("/"+dir, r.run(listScript, path.Join("/", dir), &answer, maxListing, quickLimit))
	l.entries = parseListing(answer.String())
	r.listed[dir] = l
	return l.entries, l.err
}

func notFolder(info fs.FileInfo) error {
	if info == nil {
		return nil
	}
	return fs.ErrNotExist
}

func parseListing(answer string) (entries []entry) {
	records := strings.Split(answer, "\x00")
	for _, r := range records[:len(records)-1] {
		// A name that leads out of its folder must not reach an archive.
		if len(r) > 2 && !strings.Contains(r[2:], "/") && r[2:] != "." && r[2:] != ".." {
			entries = append(entries, entry{name: r[2:], dir: r[0] == 'd', link: r[1] == 'l'})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries
}

func (r remote) find(name string) (entry, error) {
	if name == "." || name == "/" {
		return entry{name: ".", dir: true}, nil
	}
	entries, err := r.list(path.Dir(name))
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == path.Base(name) }); i >= 0 {
		return entries[i], nil
	}
	if err == nil {
		err = &fs.PathError{Op: "stat", Path: "/" + name, Err: fs.ErrNotExist}
	}
	return entry{}, err
}

func (r remote) Stat(name string) (fs.FileInfo, error) {
	e, err := r.find(name)
	if err != nil {
		return nil, err
	}
	e.link = false
	return e, nil
}

// ReadDir shows a link as one, so that a walk does not follow it.
func (r remote) ReadDir(name string) (all []fs.DirEntry, err error) {
	entries, err := r.list(name)
	for _, e := range entries {
		all = append(all, fs.FileInfoToDirEntry(e))
	}
	return all, err
}

// Open gives only the start of a long file.
func (r remote) Open(name string) (fs.File, error) {
	e, err := r.find(name)
	if err != nil {
		return nil, err
	}
	data := bytes.NewReader(nil)
	if e.link = false; !e.dir {
		if data, err = r.head("/"+name, maxOpened); err != nil {
			return nil, err
		}
	}
	return file{data, e}, nil
}

type file struct {
	io.Reader
	info entry
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (file) Close() error                 { return nil }

// An entry is a name and its type, which is all that a plain shell can tell.
type entry struct {
	name      string
	dir, link bool
}

func (e entry) Name() string     { return e.name }
func (e entry) IsDir() bool      { return e.Mode().IsDir() }
func (entry) Size() int64        { return 0 }
func (entry) ModTime() time.Time { return time.Time{} }
func (entry) Sys() any           { return nil }

func (e entry) Mode() fs.FileMode {
	switch {
	case e.link:
		return fs.ModeSymlink
	case e.dir:
		return fs.ModeDir
	}
	return 0
}
