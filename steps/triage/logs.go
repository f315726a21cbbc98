package triage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"firebreak/internal/config"
	"firebreak/internal/detect"
	"firebreak/internal/detect/logsearch"
	"firebreak/internal/incident"
	"firebreak/steps"
)

// Logs searches the named and the discovered logs.
var Logs = steps.Definition{
	Name:  "logs",
	Title: "Search the logs",
	Why: "With Docker down, CrewAI runs the model's code in its own process and prints one line about it. " +
		"The text that asked for that code is often close by.",
	Triage:   true,
	Local:    true,
	For:      steps.ForThisKernel,
	Requires: []steps.Ability{steps.SeeProcesses, steps.ReadFiles},
	New:      func() any { return &logs{Defaults: []string{"/var/log/crewai"}, KeepMiB: 64} },
}

type logs struct {
	Paths    []string `yaml:"paths" help:"More logs, as --logs takes them. One that matches nothing is a gap."`
	Defaults []string `yaml:"defaults" help:"Logs that are searched if they exist."`
	KeepMiB  int64    `yaml:"keep_mib" help:"How much of the end of each log with a hit is copied into the case."`
}

func (s *logs) Observe(ctx context.Context, env *steps.Env) (string, error) {
	set := &logSet{ctx: ctx, env: env}
	for _, pattern := range slices.Concat(env.Options.Logs, s.Paths) {
		if !set.addPattern(pattern) {
			env.Gap(pattern, errors.New("it matches no file"))
		}
	}
	for _, pattern := range s.Defaults {
		// What lies in the host's own folders is not a named container's.
		if len(env.Options.Containers)+len(env.Options.ContainerIDs) == 0 {
			set.addPattern(pattern)
		}
	}
	general := len(set.logs)
	for _, t := range env.Case.Targets.Where(func(t incident.Target) bool { return (t.Agent != "" || t.Whole) && !t.Remote }) {
		// With --container, the next step reads its output through Docker.
		if paths := set.addOwn(t); len(paths) == 0 && general == 0 && env.Options.Source() == config.OnHost {
			env.Gap("the log of "+t.Label(), noLog(t))
		} else if !slices.Equal(paths, t.Logs) {
			t.Logs = paths
			env.Report(t)
		}
	}
	var failures error
	var read int64
	for _, l := range set.logs {
		result, err := search(ctx, env, l)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if read += result.Bytes; err != nil {
			env.Gap(l.place.Path, err)
		}
		if judgeLog(env, l, result) {
			failures = errors.Join(failures, s.keep(ctx, env, l, result.Bytes))
		}
	}
	return fmt.Sprintf("%s, %s", incident.Count(len(set.logs), "log"), incident.Count(int(read), "byte")), failures
}

func noLog(t incident.Target) error {
	err := errors.New("its output goes to no file, and it has no log open")
	if t.Unit != "" {
		return incident.WithHint(err, "save it with journalctl -u %s > agent.log, and pass --logs agent.log", t.Unit)
	}
	return incident.WithHint(err, "name its log with --logs")
}

func search(ctx context.Context, env *steps.Env, l *logFile) (logsearch.Result, error) {
	file, err := l.open(ctx, env)
	if err != nil {
		return logsearch.Result{}, err
	}
	defer file.Close()
	var r io.Reader = file
	if l.info.Size > 0 {
		// A log that grows faster than it is read would never end.
		r = io.LimitReader(file, l.info.Size)
	}
	return logsearch.Builtin().Search(ctx, r, logsearch.Options{Clean: env.Redact})
}

// keep copies a log into the case, unless an earlier visit copied as much of it.
func (s *logs) keep(ctx context.Context, env *steps.Env, l *logFile, size int64) error {
	skip := max(size-s.KeepMiB<<20, 0)
	source := fmt.Sprintf("%s, bytes %d to %d", l.place.Path, skip, size)
	if slices.ContainsFunc(env.Case.Artifacts.All(), func(a incident.Artifact) bool { return a.Source == source }) {
		return nil
	}
	if skip > 0 {
		env.Report(incident.Note{Text: fmt.Sprintf("only the last %d MiB of %s were copied into the case", s.KeepMiB, l.place.Path)})
	}
	_, err := env.Original(l.place.Path, source, func(w io.Writer) error {
		file, err := l.open(ctx, env)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err = io.CopyN(io.Discard, file, skip); err == nil {
			_, err = io.Copy(w, io.LimitReader(file, size-skip))
		}
		return err
	})
	return err
}

// judgeLog reports a log's findings, and whether any is above info.
func judgeLog(env *steps.Env, l *logFile, result logsearch.Result) (alarming bool) {
	first := map[logsearch.Class]logsearch.Hit{}
	for _, hit := range slices.Backward(result.Hits) {
		first[hit.Signature.Class] = hit
	}
	ran, injected, escaped := first[logsearch.Execution], first[logsearch.Injection], first[logsearch.Escape]
	levels := map[logsearch.Class]incident.Level{logsearch.Execution: incident.Suspicious, logsearch.Injection: incident.Injection,
		logsearch.Escape: incident.Suspicious, logsearch.Context: incident.Info}
	if injected.Line > 0 && ran.Line == 0 {
		levels[logsearch.Escape] = incident.Injection // The code is a part of the injected text.
	}
	finding := func(rule string, level incident.Level, title, detail string, hit logsearch.Hit) incident.Finding {
		f := incident.Finding{Rule: rule, Level: level, Title: title, Detail: detail, File: l.place.Path, Line: hit.Line, At: hit.Time}
		f.ID = fmt.Sprintf("log-%.6x", sha256.Sum256(fmt.Append(nil, rule, f.File, f.Line, hit.Text)))
		if len(l.writers) == 1 {
			f.Target = l.writers[0]
		}
		return f
	}
	shown := map[string]int{}
	for _, hit := range result.Hits {
		id := hit.Signature.ID
		if shown[id]++; levels[hit.Signature.Class] != incident.Info || shown[id] == 1 {
			env.Report(finding(id, levels[hit.Signature.Class], titleOf(hit, result.Counts[id]), hit.Text, hit))
		}
	}
	if other := firstOf(injected, escaped); ran.Line > 0 && other.Line > 0 {
		env.Report(finding("execution-and-injection", incident.Confirmed, "one log shows both hostile text and code run outside a sandbox",
			fmt.Sprintf("line %d: %s; line %d: %s", other.Line, other.Text, ran.Line, ran.Text), ran))
	}
	confirmTools(env, l, result.Hits)
	return ran.Line+injected.Line+escaped.Line > 0
}

func titleOf(hit logsearch.Hit, count int) string {
	if count > 1 {
		return fmt.Sprintf("%s (%d such lines)", hit.Signature.Title, count)
	}
	return hit.Signature.Title
}

func firstOf(a, b logsearch.Hit) logsearch.Hit {
	if a.Line > 0 {
		return a
	}
	return b
}

// confirmTools gives a shell below an agent its second sign: a line that shows
// code run in that very agent, and not in an earlier one that used the same log.
func confirmTools(env *steps.Env, l *logFile, hits []logsearch.Hit) {
	agents := env.Case.Targets.Where(func(t incident.Target) bool { return t.Agent != "" })
	if len(l.writers) > 0 {
		agents = slices.DeleteFunc(agents, func(t incident.Target) bool { return !slices.Contains(l.writers, t.ID) })
	}
	if len(agents) != 1 {
		return // It could be any one's line.
	}
	t := agents[0]
	i := slices.IndexFunc(hits, func(hit logsearch.Hit) bool {
		return hit.Signature.Class == logsearch.Execution && inLifetime(t, l, hit)
	})
	for _, f := range env.Case.Open() {
		if i >= 0 && f.Target == t.ID && f.Rule == detect.RuleToolBelowAgent {
			f.Rule, f.Level = "tool-after-fallback", incident.Confirmed
			f.Detail = fmt.Sprintf("line %d of %s, written in this agent's lifetime, says: %s; %s", hits[i].Line, l.place.Path, hits[i].Text, f.Detail)
			env.Report(f)
		}
	}
}

func inLifetime(t incident.Target, l *logFile, hit logsearch.Hit) bool {
	// A shell makes the file just before it starts the agent, and log times are in whole seconds.
	since := t.Started.Add(-2 * time.Second)
	switch {
	case !l.info.Modified.IsZero() && l.info.Modified.Before(since):
		return false
	case !hit.Time.IsZero():
		return !hit.Time.Before(since)
	}
	return l.fresh || l.info.Born.After(since)
}
