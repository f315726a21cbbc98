package tui

import (
	"fmt"
	"path"
	"slices"
	"time"

	"firebreak/internal/incident"
)

// findingList is the findings, worst first.
type findingList struct {
	*board
	rows []*incident.Finding
}

func (l *findingList) reload() {
	// By rank, from dismissed (-2) and unknown (-1) up, each in the order found.
	ranked := make([][]*incident.Finding, incident.Confirmed.Rank()+3)
	all := l.Findings.All()
	for i := range all {
		rank := all[i].Level.Rank() + 2
		if l.Dismissed(all[i].ID) {
			rank = 0
		}
		ranked[rank] = append(ranked[rank], &all[i])
	}
	slices.Reverse(ranked)
	l.rows = slices.Concat(ranked...)
}

func (l *findingList) name() string    { return fmt.Sprintf("Findings (%d)", len(l.rows)) }
func (l *findingList) size() int       { return len(l.rows) }
func (l *findingList) id(i int) string { return "finding " + l.rows[i].ID }
func (l *findingList) lead() int       { return 0 }

func (l *findingList) listWidth(screen int) int { return halfIfWide(screen) }

func halfIfWide(screen int) int {
	if screen < 150 {
		return 0
	}
	return screen * 55 / 100
}

func (l *findingList) empty() string {
	switch {
	case l.triaging():
		return "Nothing found so far."
	case len(l.Gaps) > 0:
		return "Nothing was found, but not everything could be seen. The steps list the gaps."
	}
	return "No findings."
}

func (l *findingList) mark(f *incident.Finding) mark {
	if l.Dismissed(f.ID) {
		return mark{normal, "dismissed"}
	}
	return markOf(levelTones, f.Level)
}

func (l *findingList) row(t *theme, i, width int) (mark, string) {
	f := l.rows[i]
	where := ""
	switch {
	case width < 50:
		return l.mark(f), t.cut(f.Title, width)
	case f.PID != 0:
		where = fmt.Sprintf("pid %d", f.PID)
	case f.File != "":
		// The name gives way, since a shortened line number would be a wrong one.
		where = place(t.cut(path.Base(f.File), width/4), f.Line)
	}
	return l.mark(f), t.cell(f.Title, width-widthOf(where)-2) + "  " + where
}

func (l *findingList) detail(p *page, i int) string {
	f := l.rows[i]
	p.marked(l.mark(f), f.Title)
	p.blank()
	p.field(strong, "Detail", f.Detail)
	if f.PID != 0 {
		p.field(strong, "Process", fmt.Sprintf("pid %d", f.PID))
	}
	p.field(strong, "File", place(f.File, f.Line))
	if t, ok := l.Targets.Get(f.Target); ok {
		p.field(strong, "Target", t.Label())
		p.field(strong, "Agent", t.Agent)
		p.field(strong, "User", t.User)
		p.field(strong, "Unit", t.Unit)
		p.field(strong, "Command", t.Command)
	}
	if !f.At.IsZero() {
		p.field(strong, "When", f.At.UTC().Format(time.DateTime+" MST"))
	}
	return f.Rule
}

func place(file string, line int) string {
	if file == "" || line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}
