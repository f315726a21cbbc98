package contain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
)

// ContainerCapture stores what Docker can tell of each confirmed container.
var ContainerCapture = steps.Definition{
	Name:     "container-capture",
	Title:    "Capture the container",
	Why:      "The files that differ from its image are the intruder's tools and traces, and one docker rm or prune destroys them with its log.",
	Local:    true,
	For:      steps.ForContainers,
	Requires: []steps.Ability{steps.Docker},
	New:      func() any { return &containerCapture{MaxMiB: 256, MaxPaths: 500, LogMiB: 64, ExportMiB: 4096} },
}

type containerCapture struct {
	MaxMiB    int64 `yaml:"max_mib" help:"How much of a container's changed files is kept, and how much of each item of agent state."`
	MaxPaths  int   `yaml:"max_paths" help:"How many changed files and new folders are copied. All are listed."`
	LogMiB    int64 `yaml:"log_mib" help:"How much of the end of its log is kept."`
	ExportMiB int64 `yaml:"export_mib" help:"How large the export of a container that was run with --rm may be. A larger one is not stopped."`
}

func (s *containerCapture) Observe(ctx context.Context, env *steps.Env) (string, error) {
	if env.Options.DryRun {
		return "a dry run captures nothing", nil
	}
	var failures error
	var lines []string
	for _, t := range slices.DeleteFunc(env.Case.Confirmed(), func(t incident.Target) bool { return !dockerlook.Named(t) }) {
		c, err := dockerlook.Find(ctx, env, t)
		line := "it has been removed"
		if err == nil {
			line, err = s.one(ctx, env, containerNow{Container: c, target: t})
		}
		if err = containerUnlessRemoved(err); err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot capture %s: %w", t.Label(), err))
		}
		lines = append(lines, t.Name+": "+line)
	}
	if len(lines) == 0 {
		return "no container is confirmed", nil
	}
	return strings.Join(lines, "; "), failures
}

func (s *containerCapture) one(ctx context.Context, env *steps.Env, n containerNow) (string, error) {
	// The list is stored last, and so shows that a capture of this run was finished.
	listed := "the changed files of " + n.runKey()
	if !n.Running && dockerlook.Stored(env, listed) {
		return "captured earlier, and it has not run since", nil
	}
	dockerlook.Secrets(env, n.Container)
	_, err := env.Original(n.Name+"-inspect.json", "docker inspect of "+n.target.Label(), dockerlook.Bytes(n.JSON))
	err = errors.Join(err, dockerlook.KeepLog(ctx, env, n.Container, s.LogMiB, func(r io.Reader) error {
		_, err := io.Copy(io.Discard, r)
		return err
	}))
	var more string
	if n.target.Remote {
		items, stateErr := s.state(ctx, env, n)
		more, err = ", "+incident.Count(items, "item")+" of agent state", errors.Join(err, stateErr)
	}
	if n.AutoRemove {
		err = errors.Join(err, s.export(ctx, env, n))
	}
	changes, listErr := env.Docker.Changes(ctx, n.ID)
	if listErr != nil {
		// The container is kept, and a tree too large to list must not keep its intruder alive.
		env.Gap("the changed files of "+n.target.Label(), listErr)
		return "its changed files could not be listed" + more, err
	}
	pack, packErr := s.changed(ctx, env, n, changes)
	if err = errors.Join(err, packErr); err != nil {
		listed += ", from a capture that failed"
	}
	var list strings.Builder
	for _, c := range changes {
		// Redacted first: escaping could hide a secret from the redactor.
		fmt.Fprintln(&list, c.Kind, incident.Visible(env.Redact(c.Path)))
	}
	_, listErr = env.Artifact(n.Name+"-changes.txt", listed, dockerlook.Bytes([]byte(list.String())))
	return fmt.Sprintf("%s, %s copied%s", incident.Count(len(changes), "changed path"), incident.Count(pack.files, "file"), more), errors.Join(err, listErr)
}

// changed copies what was added or altered.
func (s *containerCapture) changed(ctx context.Context, env *steps.Env, n containerNow, changes []docker.FileChange) (*containerPack, error) {
	pack := &containerPack{env: env, id: n.ID, room: s.MaxMiB << 20}
	wanted := containerTops(changes)
	if len(wanted) == 0 {
		return pack, nil
	}
	_, err := pack.store(n.Name+"-changed.tar", "the contents of the changed files of "+n.target.Label(), func() error {
		for i, c := range wanted {
			if i >= s.MaxPaths {
				pack.left = append(pack.left, c.Path)
			} else if err := pack.add(ctx, c.Path, c.Kind == "A"); err != nil {
				return err
			}
		}
		return nil
	})
	pack.reportLeft("the changed files of " + n.target.Label())
	return pack, err
}

// containerTops returns the fewest paths that cover the changes: a new folder
// stands for all in it, and a changed one is listed only for what lies below it.
func containerTops(changes []docker.FileChange) []docker.FileChange {
	added, parent := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		added[c.Path], parent[path.Dir(c.Path)] = c.Kind == "A", true
	}
	var tops, bytecode []docker.FileChange
	for _, c := range changes {
		switch {
		case c.Kind == "D", added[path.Dir(c.Path)], c.Kind == "C" && parent[c.Path]:
		case strings.Contains(c.Path, "/__pycache__"):
			bytecode = append(bytecode, c) // There are hundreds, so they must not use the caps up.
		default:
			tops = append(tops, c)
		}
	}
	return append(tops, bytecode...)
}
