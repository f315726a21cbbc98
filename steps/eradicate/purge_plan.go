package eradicate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"firebreak/internal/agentstate"
	"firebreak/internal/incident"
	"firebreak/steps"
)

// A purgeItem is state that exists now, and the record of its archive.
type purgeItem struct {
	agentstate.Item
	record incident.AgentState
}

func (*purge) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	items, problems := agentstate.Survey(ctx, env)
	var unarchived []string
	for _, p := range problems {
		if p.Weight >= agentstate.Refused {
			unarchived = append(unarchived, fmt.Sprintf("%s (%s)", agentstate.Spell(p.Source), incident.Explain(p.Err)))
		}
	}
	// One change a folder, so that a database is approved together with its log.
	folders := map[string][]purgeItem{}
	for _, item := range items {
		record, archived := item.Record(env.Case)
		if !archived || purgeOutdated(env, item, record) {
			unarchived = append(unarchived, agentstate.Spell(item.Path)+" (new or changed; resume to archive it)")
		}
		if archived && !item.Inside {
			folders[path.Dir(item.Path)] = append(folders[path.Dir(item.Path)], purgeItem{item, record})
		}
	}
	var plan steps.Plan
	users := &purgeUsers{env: env}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		plan.Changes = append(plan.Changes, users.scope(ctx, purgeChange(env, folder, folders[folder]), folders[folder]))
	}
	inside := purgeNoteInside(env)
	switch {
	case len(unarchived) > 0:
		plan.Wait = "state that is not archived is not purged: " + incident.Some(unarchived, 3)
	case len(plan.Changes) == 0 && inside:
		plan.Nothing = "the agent's state is in its own filesystem, not the host's"
	case len(plan.Changes) == 0:
		plan.Nothing = "there is no agent state to purge"
	}
	return plan, context.Cause(ctx)
}

// purgeOutdated reports whether an item holds something that its archive lacks.
// What an interrupted purge left differs from the archive, but adds nothing.
func purgeOutdated(env *steps.Env, item agentstate.Item, record incident.AgentState) bool {
	if record.Digest == item.Holds.Digest() {
		return false
	}
	archived, err := agentstate.Verify(env, record)
	return err != nil || len(item.Holds.Beyond(archived)) > 0
}

func purgeChange(env *steps.Env, folder string, items []purgeItem) incident.Change {
	c := incident.Change{Scope: incident.ScopeTarget, Undo: incident.UndoNamed}
	var data purgeData
	var names []string
	key, count := sha256.New(), 0
	for _, item := range items {
		data.Items = append(data.Items, item.record)
		fmt.Fprint(key, item.record.Digest)
		count += item.record.Files
		name := agentstate.Spell(path.Base(item.Path))
		if c.Targets = append(c.Targets, item.Targets...); item.Contents {
			name = "the contents of " + name
			for _, t := range env.Case.ConfirmedHere() {
				c.Targets = append(c.Targets, t.ID)
			}
		}
		names = append(names, name)
		for _, p := range append([]string{item.Path}, item.Aliases...) {
			c.Touches = append(c.Touches, "path:"+p)
		}
		if len(item.Holds.Skipped) > 0 {
			c.Caveats = append(c.Caveats, "mount points, sockets and devices stay: "+purgeSome(item.Holds.Skipped))
		}
	}
	c.ID = fmt.Sprintf("state-%x", key.Sum(nil)[:8])
	c.Targets = slices.Compact(slices.Sorted(slices.Values(c.Targets)))
	c.Summary = fmt.Sprintf("remove %s from %s (%s, archived)",
		incident.Some(names, 6), agentstate.Spell(folder), incident.Count(count, "file"))
	return c.With(data)
}

// purgeNoteInside says, once, which state stays in a container, and reports whether any does.
func purgeNoteInside(env *steps.Env) (found bool) {
	for _, t := range env.Case.ConfirmedHere() {
		var paths []string
		for _, r := range env.Case.AgentState.Where(func(r incident.AgentState) bool { return r.Inside && r.Target == t.ID }) {
			paths = append(paths, r.Path)
		}
		if len(paths) == 0 {
			continue
		}
		found = true
		note := incident.Note{Step: env.Step, Text: fmt.Sprintf(
			"state in the own filesystem of %s is archived but not purged: %s. Replace the container; if the state is on a volume, name that with --state-dir",
			t.Label(), strings.Join(paths, ", "))}
		if !slices.Contains(env.Case.Notes, note) {
			env.Report(note)
		}
	}
	return found
}
