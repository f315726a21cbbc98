package verify

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"firebreak/internal/incident"
	"firebreak/internal/pyenv"
	"firebreak/steps"
)

// A subject is a workload that a check looks at.
type subject struct {
	pyenv.Workload
	// target is nil for one that the user named.
	target *incident.Target
}

// subjects returns what the user named; else the confirmed targets; else every agent.
func subjects(ctx context.Context, env *steps.Env) (all []subject) {
	if o := env.Options; o.Python != "" || o.Project != "" {
		return []subject{{Workload: pyenv.Workload{Python: o.Python, Project: o.Project, Homes: namedHomes(ctx, env)}}}
	}
	// A stray shell has no packages, and its folder says nothing of an agent's.
	targets := slices.DeleteFunc(env.Case.ConfirmedHere(), func(t incident.Target) bool {
		return t.Python == "" && (t.Agent == "" || t.Cwd == "")
	})
	if len(targets) == 0 {
		targets = env.Case.Targets.Where(func(t incident.Target) bool { return t.Agent != "" && t.Python != "" && !t.Remote })
	}
	for _, t := range targets {
		s := subject{Workload: pyenv.Workload{Python: t.Python, Project: t.Cwd}, target: &t}
		if t.Home != "" {
			s.Homes = []string{t.Home}
		}
		all = append(all, s)
	}
	return all
}

// view returns the filesystem as the subject sees it.
func (s subject) view(ctx context.Context, env *steps.Env) (fs.FS, error) {
	if s.target == nil || !s.target.OwnRoot {
		return hostView(ctx, env), nil
	}
	for _, pin := range append([]incident.Pin{s.target.Root}, s.target.Members...) {
		if pin.PID == 0 {
			continue
		}
		fsys := env.Files.FS(ctx, pin)
		if _, err := fs.Stat(fsys, "."); err == nil {
			return fsys, nil
		}
	}
	return nil, errors.New("it has a filesystem of its own, and no process of it is left or in reach to read that through")
}

func hostView(ctx context.Context, env *steps.Env) fs.FS { return env.Files.FS(ctx, incident.Pin{}) }

// runningNamed returns the targets that run the interpreter that the user named.
func runningNamed(env *steps.Env) []incident.Target {
	return env.Case.Targets.Where(func(t incident.Target) bool {
		return t.Python != "" && t.Python == env.Options.Python && !t.OwnRoot && (t.Agent != "" || env.Case.Level(t.ID) == incident.Confirmed)
	})
}

// namedHomes returns the homes of those who run the named interpreter or, where
// nobody does now, of all who could and whose packages can be seen.
func namedHomes(ctx context.Context, env *steps.Env) (homes []string) {
	for _, t := range runningNamed(env) {
		if t.Home != "" {
			homes = append(homes, t.Home)
		}
	}
	if len(homes) > 0 {
		return homes
	}
	fsys := hostView(ctx, env)
	for _, a := range accounts(fsys) {
		if !path.IsAbs(a.home) || slices.Contains(homes, a.home) {
			continue
		}
		if _, err := fs.ReadDir(fsys, path.Join(a.home, ".local/lib")[1:]); err == nil {
			homes = append(homes, a.home)
		}
	}
	return homes
}
