package files

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"firebreak/internal/incident"
)

// The bounds on resolving one path. The first is the kernel's own.
const (
	maxLinks  = 40
	maxLevels = 256
)

// errNoFolder says that a path goes on below a file, so nothing is there.
var errNoFolder = fmt.Errorf("%w: a part of the path is not a folder", fs.ErrNotExist)

// A trail is the handles from a root down to a file. Going up is a step back
// along it, never the kernel's "..", so no path leads out of the root.
type trail []*handle

func (t trail) end() *handle    { return t[len(t)-1] }
func (t trail) parent() *handle { return t[len(t)-2] }

func (t trail) Close() error {
	t.cut(0)
	return nil
}

func (t trail) cut(keep int) trail {
	for _, h := range t[keep:] {
		_ = h.Close()
	}
	return t[:keep]
}

// path is where the trail ends, with no symlink in it.
func (t trail) path() string {
	parts := []string{"/"}
	for _, h := range t[1:] {
		parts = append(parts, h.file.Name())
	}
	return path.Join(parts...)
}

func (t trail) notFollowed() error {
	return fmt.Errorf("%w: %s points to %s", ErrSymlink, t.path(), t.end().info.Link)
}

// A linkRule says whether to follow the symlink at the end of a trail. A link
// in the last position that is not followed is the result; any other is an error.
type linkRule func(t trail, last bool) bool

func followAll(trail, bool) bool          { return true }
func followNone(trail, bool) bool         { return false }
func followOnWay(_ trail, last bool) bool { return !last }

// follows is the rule that Place documents.
func (p Place) follows(t trail, last bool) bool {
	link, dir, level := t.end().info, t.parent().info, len(t)-1
	onTheWay := !last || strings.HasSuffix(p.Path, "/")
	return onTheWay && link.UID == 0 && dir.UID == 0 && dir.Mode&0o022 == 0 && (!p.RootSuspect || level <= 2)
}

func (p Place) resolve() (trail, error) {
	if !path.IsAbs(p.Path) {
		return nil, fmt.Errorf("%w: the path is not absolute", fs.ErrInvalid)
	}
	return resolve(p.Through, p.Path, p.follows)
}

func resolve(through incident.Pin, name string, follow linkRule) (trail, error) {
	root, err := holdRoot(through)
	if err != nil {
		return nil, err
	}
	t := trail{root}
	if err := t.walk(components(name), follow); err != nil {
		_ = t.Close()
		return nil, err
	}
	return t, nil
}

func (t *trail) walk(rest []string, follow linkRule) error {
	for links := 0; len(rest) > 0; {
		name := rest[0]
		rest = rest[1:]
		switch {
		case !t.end().info.Mode.IsDir():
			return errNoFolder
		case len(*t) > maxLevels:
			return unix.ENAMETOOLONG
		case name == "..":
			*t = t.cut(max(len(*t)-1, 1))
			continue
		}
		h, err := t.end().child(name)
		if err != nil {
			return err
		}
		*t = append(*t, h)
		if h.info.Mode.Type() != fs.ModeSymlink {
			continue
		}
		if last := len(rest) == 0; !follow(*t, last) {
			if last {
				return nil
			}
			return t.notFollowed()
		}
		if links++; links > maxLinks {
			return unix.ELOOP
		}
		rest = append(components(h.info.Link), rest...)
		if *t = t.cut(len(*t) - 1); path.IsAbs(h.info.Link) {
			*t = t.cut(1)
		}
	}
	return nil
}

func components(name string) []string {
	return slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
}
