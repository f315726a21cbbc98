package dockerlook

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"firebreak/internal/incident"
	"firebreak/internal/steptest"
	"firebreak/providers/docker"
)

// An emptyDaemon has no container, and one log for any.
type emptyDaemon struct {
	docker.Reader
	id, log string
}

func (d emptyDaemon) Daemon(context.Context) (docker.Daemon, error) {
	return docker.Daemon{ID: d.id}, nil
}

func (emptyDaemon) Inspect(context.Context, string) (docker.Container, error) {
	return docker.Container{}, docker.ErrNotFound
}

func (d emptyDaemon) Logs(context.Context, docker.Container) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(d.log)), nil
}

var agent = docker.Container{ID: strings.Repeat("ab", 32), Name: "agent", JSON: []byte("{}")}

func TestOnlyItsOwnDaemonCanSayThatAContainerIsGone(t *testing.T) {
	env, _ := steptest.New("container")
	if err := Describe(env, docker.Daemon{ID: "own"}, agent); err != nil {
		t.Fatal(err)
	}
	for id, removed := range map[string]bool{"own": true, "other": false} {
		env.Docker = emptyDaemon{id: id}
		_, err := Find(t.Context(), env, incident.Target{Whole: true, Container: incident.Container{ID: agent.ID}})
		if err == nil || errors.Is(err, ErrRemoved) != removed {
			t.Errorf("the daemon %s: %v", id, err)
		}
	}
}

func TestALongLogIsReadWholeAndItsEndKeptOnce(t *testing.T) {
	env, c := steptest.New("container-logs")
	log := strings.Repeat("an early line\n", 300_000) + "the last line\n"
	env.Docker = emptyDaemon{log: log}
	for range 2 {
		var read int64
		err := KeepLog(t.Context(), env, agent, 1, func(r io.Reader) (err error) {
			read, err = io.Copy(io.Discard, r)
			return err
		})
		if err != nil || read != int64(len(log)) {
			t.Fatalf("read %d of %d bytes: %v", read, len(log), err)
		}
	}
	if len(c.Stored) != 1 || len(c.State.Notes) != 1 {
		t.Fatalf("%d files, and the notes %v", len(c.Stored), c.State.Notes)
	}
	for _, kept := range c.Stored {
		if string(kept) != log[len(log)-1<<20:] {
			t.Errorf("the %d bytes kept are not its last MiB", len(kept))
		}
	}
}
