package contain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"firebreak/internal/agentstate"
	"firebreak/internal/incident"
	"firebreak/providers/host"
	"firebreak/steps"
	"firebreak/steps/internal/look"
)

// Capture stores what dies with a target's processes.
var Capture = steps.Definition{
	Name:  "capture",
	Title: "Capture the evidence",
	Why: "Command lines, environments, open files and a deleted executable die with the process, " +
		"and CrewAI clears its task records on the next start.",
	Local:    true,
	For:      steps.ForThisKernel,
	Requires: []steps.Ability{steps.SeeProcesses, steps.ReadFiles},
	New:      func() any { return &capture{MaxMiB: 256, MaxProcesses: 64} },
}

type capture struct {
	MaxMiB       int64 `yaml:"max_mib" help:"How much of any one executable or deleted file is kept."`
	MaxProcesses int   `yaml:"max_processes" help:"How many of a target's processes are captured in full, suspects first. All are listed."`
}

func (s *capture) Observe(ctx context.Context, env *steps.Env) (string, error) {
	if env.Options.DryRun {
		return "a dry run captures nothing", nil
	}
	j, all, err := families(ctx, env)
	if err != nil {
		return "", err
	}
	err = keepExposed(env)
	captured := 0
	for _, f := range all {
		processes := slices.Concat(f.members, f.spared)
		if processes = slices.DeleteFunc(processes, j.Own); len(processes) == 0 {
			continue
		}
		_, treeErr := env.Artifact(fmt.Sprintf("%d-tree.txt", f.Root.PID), "/proc", func(w io.Writer) error {
			return look.WriteTree(w, env, j, processes)
		})
		err = errors.Join(err, treeErr)
		for _, p := range s.choose(env, f, processes) {
			if ctx.Err() == nil {
				err, captured = errors.Join(err, s.process(ctx, env, p, j.SocketsOf(p))), captured+1
			}
		}
	}
	state, stateErr := agentstate.Archive(ctx, env)
	return incident.Count(captured, "process") + "; " + state, errors.Join(err, stateErr)
}

// keepExposed stores the confirmed targets' secrets, as a person may have confirmed one whose secrets triage had no cause to keep.
func keepExposed(env *steps.Env) (failures error) {
	for _, c := range env.Case.ExposedCredentials() {
		if value, ok := env.Recall(c.Fingerprint); ok {
			_, err := env.Keep(value)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (s *capture) choose(env *steps.Env, f family, processes []*incident.Process) []*incident.Process {
	if len(processes) <= s.MaxProcesses {
		return processes
	}
	env.Report(incident.Note{Text: fmt.Sprintf("%d of the %d processes of %s were captured in full", s.MaxProcesses, len(processes), f.Label())})
	rank := map[int]int{f.Root.PID: incident.Confirmed.Rank() + 1}
	for _, finding := range env.Case.Open() {
		rank[finding.PID] = max(rank[finding.PID], finding.Level.Rank())
	}
	slices.SortStableFunc(processes, func(a, b *incident.Process) int { return rank[b.PID] - rank[a.PID] })
	return processes[:max(s.MaxProcesses, 0)]
}

// A record is what is kept of one process, with its secrets removed.
type record struct {
	*incident.Process
	Cwd         string             `json:"cwd"`
	Environment []string           `json:"environment"`
	Files       []host.OpenFile    `json:"open_files"`
	Connections []*incident.Socket `json:"connections"`
}

// withheld shows a variable's value only if it is known to be no secret: one
// with a plain name and no telling shape would otherwise pass the redactor.
func withheld(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	for _, pattern := range []string{"PATH", "HOME", "PWD", "USER", "SHELL", "TERM", "LANG", "LC_*", "HOSTNAME", "LD_*", "XDG_*",
		"VIRTUAL_ENV", "PYTHON*", "CREWAI_STORAGE_DIR"} {
		if harmless, _ := path.Match(pattern, name); harmless {
			return pair
		}
	}
	return name + " (its value is in originals/)"
}

func (s *capture) process(ctx context.Context, env *steps.Env, p *incident.Process, sockets []*incident.Socket) (failures error) {
	keep := func(_ incident.Artifact, err error) {
		// One that ended by itself has nothing left to lose to the kill.
		if errors.Is(err, host.ErrGone) {
			env.Gap(p.Label(), errors.New("it ended before it was captured whole"))
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot capture %s: %w", p.Label(), err))
		}
	}
	d, err := env.Host.Detail(ctx, p.Pin)
	if keep(incident.Artifact{}, err); err != nil {
		return failures
	}
	name := func(what string) string { return fmt.Sprintf("%d-%s", p.PID, what) }
	source := func(entry string) string { return fmt.Sprintf("/proc/%d/%s", p.PID, entry) }
	r := record{Process: look.Redacted(env, p), Cwd: d.Cwd, Files: d.Files, Connections: sockets}
	for _, pair := range d.Environ {
		r.Environment = append(r.Environment, env.Redact(withheld(pair)))
	}
	keep(env.Artifact(name("process.json"), source(""), func(w io.Writer) error { return look.WriteLines(w, []record{r}) }))
	for _, entry := range []string{"status", "maps"} {
		keep(env.Artifact(name(entry+".txt"), source(entry), s.copier(ctx, env, p, entry)))
	}
	for _, entry := range []string{"cmdline", "environ"} {
		keep(env.Original(name(entry), source(entry), s.copier(ctx, env, p, entry)))
	}
	// Most of a tree runs the same few programs. A deleted one may differ under the same name.
	exe := "the executable " + p.Exe
	if p.Deleted || d.OwnRoot {
		exe += fmt.Sprintf(" of pid %d", p.PID)
	}
	if !slices.ContainsFunc(env.Case.Artifacts.All(), func(a incident.Artifact) bool { return a.Source == exe }) {
		keep(env.Original(name("exe-"+p.Program()), exe, s.copier(ctx, env, p, "exe")))
	}
	for _, f := range d.Files {
		if entry := fmt.Sprintf("fd/%d", f.FD); f.Regular && f.Deleted && !strings.HasPrefix(f.Path, "/SYSV") {
			keep(env.Original(name("deleted-"+path.Base(f.Path)), source(entry)+", the deleted "+f.Path, s.copier(ctx, env, p, entry)))
		}
	}
	return failures
}

func (s *capture) copier(ctx context.Context, env *steps.Env, p *incident.Process, entry string) func(io.Writer) error {
	return func(w io.Writer) error {
		r, err := env.Host.Open(ctx, p.Pin, entry)
		if err != nil {
			return err
		}
		defer r.Close()
		// Failing here would let a large file keep its process from being killed.
		n, err := io.Copy(w, io.LimitReader(r, s.MaxMiB<<20))
		if n == s.MaxMiB<<20 {
			env.Gap(fmt.Sprintf("/proc/%d/%s", p.PID, entry), fmt.Errorf("only its first %d MiB were kept", s.MaxMiB))
		}
		return err
	}
}
