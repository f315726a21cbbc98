package contain

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"firebreak/internal/agentstate"
	"firebreak/internal/incident"
	"firebreak/steps/internal/podlook"
)

// podCaptureMaxFiles bounds one item of state, as each file costs an exec.
const podCaptureMaxFiles = 1000

// state archives the agent's state, and any --state-dir that the container has.
func (c podCapturing) state(t incident.Target) (failures error) {
	places, unread := agentstate.InView(c.shell.FS(), t)
	for _, dir := range c.env.Options.StateDirs {
		if _, err := fs.Stat(c.shell.FS(), path.Join(".", dir)); err == nil {
			places = append(places, incident.AgentState{Path: dir, What: "named with --state-dir", Target: t.ID, Inside: true})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		if c.env.Gap(c.source(name), unread[name]); !errors.Is(unread[name], fs.ErrPermission) {
			failures = fmt.Errorf("cannot look for the agent's state: %w", unread[name])
		}
	}
	for _, item := range places {
		source := c.source(agentstate.Spell(item.Path))
		archive, err := c.env.Original(c.name("state-"+path.Base(item.Path)+".tar"), source, func(w io.Writer) error { return c.pack(w, &item) })
		if errors.Is(err, podlook.ErrTooLong) {
			c.env.Gap(source, fmt.Errorf("only its first %d MiB or %d files were kept", c.MaxMiB, podCaptureMaxFiles))
		} else if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		item.Path, item.Archive, item.Digest = agentstate.Spell(item.Path), archive.Path, archive.SHA256
		c.env.Report(item)
	}
	return failures
}

// pack writes an item's regular files as a tar file of our own making, and counts them.
func (c podCapturing) pack(w io.Writer, item *incident.AgentState) error {
	archive, visited := tar.NewWriter(w), 0
	err := fs.WalkDir(c.shell.FS(), path.Join(".", item.Path), func(name string, e fs.DirEntry, err error) error {
		if visited++; visited > podCaptureMaxFiles {
			return podlook.ErrTooLong
		}
		var data bytes.Buffer
		if err == nil && e.Type().IsRegular() {
			err = c.shell.Copy(&data, "/"+name, c.MaxMiB<<20-item.Bytes)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // A database's log comes and goes.
		case e == nil || !e.Type().IsRegular(), err != nil && !errors.Is(err, podlook.ErrTooLong):
			return err
		}
		item.Files, item.Bytes = item.Files+1, item.Bytes+int64(data.Len())
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(data.Len())}); err != nil {
			return err
		}
		_, written := data.WriteTo(archive)
		return errors.Join(written, err)
	})
	return errors.Join(err, archive.Close())
}
