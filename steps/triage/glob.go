package triage

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"firebreak/internal/incident"
	"firebreak/providers/files"
	"firebreak/steps"
)

// viewOf is the filesystem as a target sees it.
func viewOf(t incident.Target) files.Place {
	view := files.Place{RootSuspect: t.UID == 0}
	if t.OwnRoot {
		view.Through = t.Root
	}
	return view
}

func at(view files.Place, name string) files.Place {
	view.Path = name
	return view
}

// glob expands pattern below dir, which is taken literally. Unlike
// filepath.Glob it returns the errors, as a folder that cannot be read is a gap.
func glob(ctx context.Context, env *steps.Env, view files.Place, dir, pattern string) (matches []string, failures error) {
	matches = []string{dir}
	for part := range strings.SplitSeq(strings.Trim(pattern, "/"), "/") {
		var next []string
		for _, parent := range matches {
			if !strings.ContainsAny(part, `*?[`) {
				next = append(next, path.Join(parent, part))
				continue
			}
			names, err := env.Files.List(ctx, at(view, parent+"/"))
			if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				failures = errors.Join(failures, err)
			}
			for _, name := range names {
				if ok, _ := path.Match(part, name); ok || name == part {
					next = append(next, path.Join(parent, name))
				}
			}
		}
		matches = next
	}
	return matches, failures
}
