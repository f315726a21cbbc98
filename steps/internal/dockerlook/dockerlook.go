// Package dockerlook holds what Docker's triage and containment steps share:
// finding a pinned container again, and storing its description and its log.
package dockerlook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/internal/secrets"
	"firebreak/providers/docker"
	"firebreak/steps"
)

// ErrRemoved says that the daemon that had a container has it no longer.
var ErrRemoved = errors.New("it has been removed")

// Named reports whether a target is a container that --container named.
func Named(t incident.Target) bool { return t.Whole && t.Container.ID != "" }

// Find inspects a target by its pinned id, so it never finds a successor of the same name.
func Find(ctx context.Context, env *steps.Env, t incident.Target) (docker.Container, error) {
	c, err := env.Docker.Inspect(ctx, t.Container.ID)
	if !errors.Is(err, docker.ErrNotFound) {
		return c, err
	}
	// Any other daemon would say the same, and that must not pass for its end.
	daemon, err := env.Docker.Daemon(ctx)
	if err != nil {
		return c, err
	}
	if !slices.ContainsFunc(env.Case.Artifacts.All(), func(a incident.Artifact) bool {
		return strings.HasPrefix(a.Source, describedBy(daemon, t.Container.ID))
	}) {
		return c, incident.WithHint(fmt.Errorf("this daemon is not the one that had %s", t.Label()), "set DOCKER_HOST as it was when the case began")
	}
	return c, ErrRemoved
}

func describedBy(d docker.Daemon, id string) string {
	return fmt.Sprintf("the container %.12s, as the daemon %s describes it", id, d.ID)
}

// Secrets has the redactor learn all that a container's description gives away,
// and returns those that the container itself can read.
func Secrets(env *steps.Env, c docker.Container) []secrets.Found {
	own := slices.Concat(secrets.FromEnviron(c.Environ, "the environment of the container "+c.Name),
		secrets.FromArgs(c.Command, "the command of the container "+c.Name))
	var others []string
	for _, settings := range []map[string]string{c.Labels, c.LogOptions} {
		for name, value := range settings {
			others = append(others, strings.NewReplacer(".", "_", "-", "_").Replace(name)+"="+value)
		}
	}
	for _, f := range slices.Concat(own, secrets.FromEnviron(others, "")) {
		env.Learn(f.Value, f.More...)
	}
	return own
}

// Describe stores the inspect output without its secrets, which must have been
// learnt. Its source is also the case's record of which daemon had the container.
func Describe(env *steps.Env, d docker.Daemon, c docker.Container) error {
	source := fmt.Sprintf("%s (%s, %.4x)", describedBy(d, c.ID), c.Status, sha256.Sum256(c.JSON))
	if Stored(env, source) {
		return nil
	}
	var text bytes.Buffer
	if err := json.Indent(&text, c.JSON, "", "  "); err != nil {
		return err
	}
	_, err := env.Artifact(c.Name+"-inspect.json", source, Bytes(text.Bytes()))
	return err
}

// Stored reports whether the case has a file from this source.
func Stored(env *steps.Env, source string) bool {
	return slices.ContainsFunc(env.Case.Artifacts.All(), func(a incident.Artifact) bool { return a.Source == source })
}

// Bytes returns what Artifact and Original take, for data that is at hand.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Note says a thing once in a case, however often it is resumed.
func Note(env *steps.Env, format string, a ...any) {
	if note := (incident.Note{Step: env.Step, Text: fmt.Sprintf(format, a...)}); !slices.Contains(env.Case.Notes, note) {
		env.Report(note)
	}
}
