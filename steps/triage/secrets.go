package triage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/internal/secrets"
	"firebreak/providers/files"
	"firebreak/steps"
	"firebreak/steps/internal/look"
)

const (
	maxSecretFile = 1 << 20
	// maxEnvirons is how many of a workload's processes are read. The rest inherit from these.
	maxEnvirons = 64
)

// An exposure is the secrets that one workload could read.
type exposure struct {
	target  incident.Target
	suspect bool
	found   []secrets.Found
	unread  []incident.Gap
}

// findSecrets has the redactor learn what it finds, and writes nothing.
func findSecrets(ctx context.Context, env *steps.Env, j *detect.Judge, t incident.Target, w *detect.Workload) exposure {
	e := exposure{target: t, suspect: slices.ContainsFunc(w.Findings, func(f incident.Finding) bool { return f.Level != incident.Info })}
	for _, pin := range t.Members[:min(len(t.Members), maxEnvirons)] {
		if p := j.Pinned(pin); p != nil {
			e.found = slices.Concat(e.found,
				secrets.FromEnviron(j.Context(p).Environ, fmt.Sprintf("the environment of pid %d", p.PID)),
				secrets.FromArgs(p.Args, fmt.Sprintf("the command line of pid %d", p.PID)))
		}
	}
	view := viewOf(t)
	// python-dotenv looks from the script's folder upwards.
	script := j.ScriptDir(w.Root)
	var names []string
	for _, in := range []struct {
		dir      string
		patterns []string
	}{{t.Cwd, secrets.WorkdirFiles()}, {script, secrets.WorkdirFiles()}, {path.Dir(script), secrets.WorkdirFiles()}, {t.Home, secrets.HomeFiles()}} {
		for _, pattern := range in.patterns {
			if path.IsAbs(in.dir) {
				matches, _ := glob(ctx, env, view, in.dir, pattern)
				names = append(names, matches...)
			}
		}
	}
	for _, name := range secrets.NamedFiles(j.Context(w.Root).Environ) {
		if !path.IsAbs(name) {
			name = path.Join(t.Cwd, name)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := e.read(ctx, env, at(view, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			e.unread = append(e.unread, incident.Gap{Step: env.Step, Source: "the secrets in " + name, Cause: err.Error()})
		}
	}
	for _, f := range e.found {
		env.Learn(f.Value, f.More...)
	}
	return e
}

func (e *exposure) read(ctx context.Context, env *steps.Env, place files.Place) error {
	info, err := env.Files.Stat(ctx, place)
	// Kubernetes projects a token as a link into its own folder.
	if err == nil && strings.HasPrefix(info.Link, "..data/") {
		data, err := fs.ReadLink(env.Files.FS(ctx, place.Through), path.Join(path.Dir(place.Path), "..data")[1:])
		if err == nil && !strings.Contains(data, "/") && data != ".." {
			place.Path = path.Join(path.Dir(place.Path), data, path.Base(info.Link))
		}
	}
	if err != nil || info.Mode.IsDir() || !look.CouldRead(ctx, env, place, e.target.UID) {
		return err
	}
	file, _, err := env.Files.Open(ctx, place)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSecretFile))
	found, parseErr := secrets.FromFile(place.Path, data)
	e.found = append(e.found, found...)
	return errors.Join(err, parseErr)
}

// report lists the secrets. Only a suspect's are kept: a healthy agent's values have no place in a case.
func (e exposure) report(env *steps.Env) (failures error) {
	merged := map[string]incident.Credential{}
	var order []string
	for _, f := range e.found {
		fingerprint := env.Learn(f.Value, f.More...)
		if e.suspect {
			_, err := env.Keep(f.Value, f.More...)
			failures = errors.Join(failures, err)
		}
		c, seen := merged[fingerprint]
		if !seen {
			order = append(order, fingerprint)
			if c, seen = env.Case.Credentials.Get(fingerprint); !seen {
				c = incident.Credential{Fingerprint: fingerprint, Name: f.Name, Kind: string(f.Kind), State: incident.Exposed}
			}
		}
		if f.ID != "" && c.KeyID == "" {
			c.KeyID, c.Kind = f.ID, string(f.Kind)
		}
		// Every child inherits the environment, so one process is enough to name.
		inherited := func(s string) bool { return strings.HasPrefix(s, "the environment") }
		if !slices.Contains(c.Sources, f.Source) && (!inherited(f.Source) || !slices.ContainsFunc(c.Sources, inherited)) {
			c.Sources = append(slices.Clip(c.Sources), f.Source)
		}
		if !slices.Contains(c.Targets, e.target.ID) {
			c.Targets = append(slices.Clip(c.Targets), e.target.ID)
		}
		merged[fingerprint] = c
	}
	for _, fingerprint := range order {
		env.Report(merged[fingerprint])
	}
	for _, g := range e.unread {
		if e.suspect {
			env.Report(g)
		} else {
			env.Report(incident.Note{Text: g.Source + " were not listed: " + g.Cause})
		}
	}
	return failures
}
