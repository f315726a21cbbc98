package triage

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"firebreak/internal/detect"
	"firebreak/internal/detect/logsearch"
	"firebreak/internal/incident"
	"firebreak/steps"
)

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
		// A suspect that has only inherited an agent's log is not its author.
		for _, id := range l.writers {
			if t, _ := env.Case.Targets.Get(id); len(l.writers) == 1 || (t.Agent != "" && f.Target == "") {
				f.Target = id
			} else if t.Agent != "" {
				f.Target = ""
				break
			}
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
	if len(agents) != 1 || (len(l.writers) == 0 && !onlyWriter(env, agents[0], l)) {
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

// onlyWriter reports whether a log that nobody has open can be none but this agent's.
func onlyWriter(env *steps.Env, t incident.Target, l *logFile) bool {
	wholeHost := len(env.Options.PIDs)+len(env.Options.Containers)+len(env.Options.ContainerIDs) == 0
	return wholeHost && env.Case.Targets.Len() == 1 && len(t.Logs) == 0 && l.info.UID == t.UID && l.info.Modified.After(t.Started)
}

// since allows for a shell making the log just before it starts the agent, and for times in whole seconds.
func since(t incident.Target) time.Time { return t.Started.Add(-2 * time.Second) }

func inLifetime(t incident.Target, l *logFile, hit logsearch.Hit) bool {
	switch {
	case !l.info.Modified.IsZero() && l.info.Modified.Before(since(t)):
		return false
	case !hit.Time.IsZero():
		return !hit.Time.Before(since(t))
	}
	return l.fresh || l.info.Born.After(since(t))
}
