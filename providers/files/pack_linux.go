package files

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

type packer struct {
	Manifest
	pulse
	tar   *tar.Writer
	mount string
}

func pack(p pulse, t Tree, w io.Writer) (Manifest, error) {
	way, err := t.holdParent()
	if err != nil {
		return Manifest{}, err
	}
	defer way.Close()
	top, err := way.end().child(path.Base(t.Path))
	if err != nil {
		return Manifest{}, err
	}
	defer top.Close()
	if err := t.admitsTop(top); err != nil {
		return Manifest{}, err
	}
	k := packer{newManifest(t), p, tar.NewWriter(w), top.mount()}
	if err := k.entry(top, t.Path); err != nil {
		return Manifest{}, err
	}
	return k.Manifest, k.tar.Close()
}

func (k *packer) entry(h *handle, name string) error {
	if err := k.beat(); err != nil {
		return err
	}
	kind, storable := tarKinds[h.info.Mode.Type()]
	if !storable || h.mount() != k.mount {
		k.Skipped = append(k.Skipped, name)
		return k.admit(name, 0)
	}
	header := &tar.Header{Format: tar.FormatPAX, Typeflag: kind, Name: name[1:], Linkname: h.info.Link,
		Mode: int64(rawMode(h.info.Mode)), Uid: h.info.UID, Gid: h.info.GID, ModTime: h.info.Modified, AccessTime: h.accessed}
	switch kind {
	case tar.TypeReg:
		header.Size = h.info.Size
	case tar.TypeDir:
		header.Name += "/"
	case tar.TypeSymlink:
		k.Links = append(k.Links, name+" points to "+h.info.Link)
	}
	if err := k.admit(name, header.Size); err != nil {
		return err
	}
	if err := k.tar.WriteHeader(header); err != nil {
		return err
	}
	c, err := h.content(name, k.tar)
	if err != nil {
		return err
	}
	k.add(name, c)
	k.inodes[[2]uint64{h.info.Device, h.info.Inode}] = true
	if kind == tar.TypeDir {
		return k.folder(h, name)
	}
	return nil
}

func (k *packer) folder(dir *handle, name string) error {
	if dir.isCase() {
		return fmt.Errorf("%w: %s", ErrCase, name)
	}
	names, err := dir.names()
	if err != nil {
		return failed("list", name, err)
	}
	for _, base := range names {
		h, err := dir.child(base)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return failed("stat", path.Join(name, base), err)
		}
		err = k.entry(h, path.Join(name, base))
		_ = h.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func rawMode(mode fs.FileMode) uint32 {
	raw := uint32(mode.Perm())
	for bit, flag := range specialBits {
		if mode&flag != 0 {
			raw |= bit
		}
	}
	return raw
}
