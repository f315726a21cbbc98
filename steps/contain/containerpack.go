package contain

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
)

// containerEntryCost is the room that a tar header takes, so that empty files count too.
const containerEntryCost = 512

// A containerPack gathers a container's files into one tar of full paths, up to a cap.
type containerPack struct {
	env  *steps.Env
	id   string
	room int64

	out   *tar.Writer
	files int
	bytes int64
	// left is what did not fit or could not be read.
	left []string
}

// store makes the tar an original. fill calls add or take.
func (p *containerPack) store(name, source string, fill func() error) (incident.Artifact, error) {
	return p.env.Original(name, source, func(w io.Writer) error {
		p.out = tar.NewWriter(w)
		if err := fill(); err != nil {
			return err
		}
		return p.out.Close()
	})
}

// add copies a path, and with deep set, all below it.
func (p *containerPack) add(ctx context.Context, name string, deep bool) error {
	archive, err := p.env.Docker.Archive(ctx, p.id, name)
	if err != nil {
		if !errors.Is(err, docker.ErrNotFound) {
			p.left = append(p.left, fmt.Sprintf("%s (%v)", name, err))
		}
		return ctx.Err()
	}
	defer archive.Close()
	return p.take(archive, path.Dir(name), deep)
}

// take copies the entries of a tar whose names start from dir. Only a failure
// to write is an error: an intruder must not be able to make the capture fail.
func (p *containerPack) take(archive io.Reader, dir string, deep bool) error {
	full := func(name string) string { return path.Join(dir, path.Clean("/"+name)) }
	for r, first := tar.NewReader(archive), true; deep || first; first = false {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || p.room < containerEntryCost {
			p.left = append(p.left, "more of "+dir)
			break
		}
		name := full(h.Name)
		if p.room -= containerEntryCost; h.Size > p.room {
			p.left = append(p.left, name)
			continue
		}
		if h.Name, h.Format = "."+name, tar.FormatPAX; h.Typeflag == tar.TypeLink {
			h.Linkname = "." + full(h.Linkname)
		}
		if tar.NewWriter(io.Discard).WriteHeader(h) != nil {
			p.left = append(p.left, name)
			continue
		}
		if err := p.entry(h, r, name); err != nil {
			return err
		}
	}
	return nil
}

func (p *containerPack) entry(h *tar.Header, r io.Reader, name string) error {
	if err := p.out.WriteHeader(h); err != nil {
		return err
	}
	if p.room, p.bytes = p.room-h.Size, p.bytes+h.Size; h.Typeflag != tar.TypeDir {
		p.files++
	}
	body := &containerPadded{r: r}
	_, err := io.CopyN(p.out, body, h.Size)
	if body.cut {
		p.left = append(p.left, "the end of "+name)
	}
	return err
}

// containerPadded goes on with zeros where a file breaks off, so that the tar stays whole.
type containerPadded struct {
	r   io.Reader
	cut bool
}

func (b *containerPadded) Read(p []byte) (int, error) {
	if !b.cut {
		if n, err := b.r.Read(p); n > 0 || err == nil {
			return n, nil
		}
	}
	b.cut = true
	clear(p)
	return len(p), nil
}

func (p *containerPack) reportLeft(source string) {
	if len(p.left) > 0 {
		p.env.Gap(source, fmt.Errorf("over the cap or unreadable, and so not copied: %s", incident.Some(p.left, 5)))
	}
}

// containerExported is the source of the artifact that shows that this run of a container was exported whole.
func containerExported(n containerNow) string { return "the whole export of " + n.runKey() }

// export keeps all that Docker deletes with a container that was run with --rm.
func (s *containerCapture) export(ctx context.Context, env *steps.Env, n containerNow) error {
	// It is large, so a resume does not repeat it. The changed files are copied afresh.
	if dockerlook.Stored(env, containerExported(n)) {
		return nil
	}
	source := "the filesystem of " + n.target.Label()
	archive, err := env.Docker.Export(ctx, n.ID)
	if err != nil {
		env.Gap(source, err)
		return nil
	}
	defer archive.Close()
	pack := &containerPack{env: env, id: n.ID, room: s.ExportMiB << 20}
	stored, err := pack.store(n.Name+"-export.tar", source, func() error {
		err := pack.take(archive, "/", true)
		for _, volume := range n.Anonymous {
			err = errors.Join(err, pack.add(ctx, volume, true))
		}
		return err
	})
	if pack.reportLeft(source); err != nil || len(pack.left) > 0 {
		return err
	}
	text := fmt.Sprintf("%s holds %s: %s\n", stored.Path, incident.Count(pack.files, "file"),
		strings.Join(append([]string{"the root filesystem"}, n.Anonymous...), ", the volume at "))
	_, err = env.Artifact(n.Name+"-export.txt", containerExported(n), dockerlook.Bytes([]byte(text)))
	return err
}
