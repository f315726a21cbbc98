package tui

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"firebreak/internal/incident"
)

func approvalDialog(s *incident.State, changes []incident.Change) *dialog {
	step := outlineOf(s, changes[0].Step)
	d := &dialog{
		tab:      "Approval",
		title:    joined(": ", incident.Count(len(changes), "change")+" to approve", step.Title),
		prompt:   fmt.Sprintf("Approve %s? Nothing changes until you do.", step.ID),
		choices:  []string{"No", "Yes, approve"},
		yesNo:    true,
		describe: func(p *page) { describePlan(p, s, changes) },
	}
	if i := slices.IndexFunc(changes, irreversible); i >= 0 {
		d.word, d.field, d.yesNo = wordFor(s, changes[i]), newField(), false
		d.prompt = fmt.Sprintf("Approve %s? It cannot be undone.", step.ID)
	}
	return d
}

// irreversible also holds for a change that names no way to undo it.
func irreversible(c incident.Change) bool {
	return c.Undo != incident.UndoLift && c.Undo != incident.UndoNamed
}

// typeable is plain ASCII, and short: the intruder chooses a process's name,
// and must not be able to make its kill too hard to approve.
var typeable = regexp.MustCompile(`^[!-~]([ -~]{0,38}[!-~])?$`)

func wordFor(s *incident.State, c incident.Change) string {
	if len(c.Targets) > 0 {
		if t, _ := s.Targets.Get(c.Targets[0]); typeable.MatchString(t.Name) {
			return t.Name
		}
	}
	if typeable.MatchString(c.Step) {
		return c.Step
	}
	return "approve"
}

func describePlan(p *page, s *incident.State, changes []incident.Change) {
	if slices.ContainsFunc(changes, func(c incident.Change) bool { return c.Scope == incident.ScopeShared }) {
		p.text(caution, "SHARED: this reaches beyond the target.")
	}
	if slices.ContainsFunc(changes, func(c incident.Change) bool { return c.Lockout }) {
		p.text(caution, "It could cut you off. It is reverted unless you then confirm your access.")
	}
	for _, c := range changes {
		p.blank()
		p.bullet(strong, c.Summary)
		bare := len(p.lines)
		for _, id := range c.Targets {
			if t, ok := s.Targets.Get(id); ok {
				p.field(normal, "Affects", t.Label())
			}
		}
		if len(c.Affects) == 0 && len(p.lines) == bare && c.Scope == incident.ScopeTarget {
			p.field(normal, "Affects", "The target.")
		}
		for _, id := range c.Lifts {
			if lifted, ok := s.Changes.Get(id); ok {
				id = lifted.Summary
			}
			p.field(caution, "Lifts", id)
		}
		describeTerms(p, c)
	}
}

func taskDialog(task incident.Task) *dialog {
	d := &dialog{
		tab:     "Task",
		title:   "A task for you",
		prompt:  fmt.Sprintf("Answer %s, or leave it for later.", task.ID),
		choices: append([]string{"later"}, task.Choices...),
		describe: func(p *page) {
			p.text(strong, task.Title)
			p.blank()
			p.prose(task.Instructions)
		},
	}
	if len(task.Choices) == 0 {
		d.choices, d.field = append(d.choices, "give this answer"), newField()
	}
	return d
}

func accessDialog(change incident.Change, deadline time.Time) *dialog {
	return &dialog{
		tab:      "Access",
		title:    "Confirm your access",
		prompt:   "Do you still have access?",
		choices:  []string{"No, revert", "Yes, keep it"},
		yesNo:    true,
		deadline: deadline,
		describe: func(p *page) {
			p.text(normal, "This change is now in force. Try a new login from another window, then answer. Without a yes in time, it is reverted.")
			p.blank()
			p.bullet(strong, change.Summary)
			p.field(caution, "Cut off", change.Affects...)
		},
	}
}
