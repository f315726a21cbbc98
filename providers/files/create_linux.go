package files

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// partial is a file's name until it is whole, so that an undo that crashed does
// not leave half a file for the next one to take for newer.
const partial = ".firebreak-restoring"

var errSwapped = errors.New("it was replaced while it was being restored")

// create makes a file, link or FIFO in the held folder. It never replaces one.
func (h *handle) create(name string, header *tar.Header, body io.Reader) error {
	var err error
	switch header.Typeflag {
	case tar.TypeSymlink:
		err = unix.Symlinkat(header.Linkname, h.fd(), name)
	case tar.TypeFifo:
		err = unix.Mknodat(h.fd(), name, unix.S_IFIFO|0o600, 0)
	default:
		return h.createFile(name, header, body)
	}
	if err != nil {
		return err
	}
	made, err := h.child(name)
	if err != nil {
		return err
	}
	defer made.Close()
	if tarKinds[made.info.Mode.Type()] != header.Typeflag || made.info.Link != header.Linkname {
		return errSwapped
	}
	return made.dress(header)
}

func (h *handle) createFile(name string, header *tar.Header, body io.Reader) error {
	_ = unix.Unlinkat(h.fd(), partial, 0)
	fd, err := openat(h.fd(), partial, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	made := &handle{file: os.NewFile(uintptr(fd), name)}
	defer made.Close()
	defer func() { _ = unix.Unlinkat(h.fd(), partial, 0) }()
	if _, err := io.Copy(made.file, body); err != nil {
		return err
	}
	if err := cmp.Or(made.dress(header), made.file.Sync()); err != nil {
		return err
	}
	err = unix.Renameat2(h.fd(), partial, h.fd(), name, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) {
		// NFS has no such rename, and a link replaces nothing either.
		err = unix.Linkat(h.fd(), partial, h.fd(), name, 0)
	}
	return err
}

// createFolder gives the folder its owner at once, in case of a crash, but
// keeps it writable: the caller dresses it again when it is full.
func (h *handle) createFolder(name string, header *tar.Header) (*handle, error) {
	if err := unix.Mkdirat(h.fd(), name, 0o700); err != nil {
		return nil, err
	}
	made, err := h.child(name)
	if err != nil {
		return nil, err
	}
	writable := *header
	writable.Mode |= 0o700
	// Another folder that was moved here meanwhile must not be given away.
	if names, listErr := made.names(); listErr != nil || len(names) > 0 {
		err = errSwapped
	} else {
		err = made.dress(&writable)
	}
	if err != nil {
		_ = made.Close()
		return nil, err
	}
	return made, nil
}

// dress sets the owner, then the mode, since a change of owner clears set-id bits.
func (h *handle) dress(header *tar.Header) error {
	err := unix.Fchownat(h.fd(), "", header.Uid, header.Gid, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return err
	}
	if header.Typeflag != tar.TypeSymlink {
		if err := unix.Chmod(h.procPath(), uint32(header.Mode)&0o7777); err != nil {
			return err
		}
	}
	// By way of /proc this reaches a held symlink itself, not what it points to.
	return os.Chtimes(h.procPath(), header.AccessTime, header.ModTime)
}
