package tui

import (
	"strings"
	"time"

	"firebreak/internal/incident"
)

var modeMarks = map[incident.Mode]mark{
	"":              {strong, "STARTING"},
	incident.Live:   {bad, "LIVE"},
	incident.DryRun: {strong, "DRY RUN"},
	incident.Drill:  {good, "DRILL"},
}

// header shortens the case and the host, or moves them to a second line, before
// it gives up any of the rest.
func (m *model) header() []string {
	const roomForNames = 32
	t, b := m.theme, m.board
	mode, known := modeMarks[b.Visit.Mode]
	if !known {
		mode = mark{bad, t.cut(string(b.Visit.Mode), markWidth)}
	}
	left := t.invert(mode.tone, " "+mode.word+" ")
	right := t.paint(verdictTones[b.verdict], t.cut(strings.ToUpper(string(b.verdict)), markWidth)) + "  " + stopwatch(m.elapsed()) + " "
	if m.width >= 100 || verdictTones[b.verdict] == normal {
		right = "verdict " + right
	}
	room := m.width - widthOf(left+right)
	if room < roomForNames {
		return []string{left + spaces(max(room, 1)) + right, " " + m.names(m.width-1)}
	}
	return []string{left + " " + pad(m.names(room-3), room-1) + right}
}

func (m *model) names(width int) string {
	t := m.theme
	id, host := t.cut(m.board.Case.ID, width), t.cut(m.board.Visit.Host.Name, width)
	if id == "" && host == "" {
		return ""
	}
	if labelled := "case " + t.paint(strong, id) + "  host " + t.paint(strong, host); widthOf(labelled) <= width {
		return labelled
	}
	width -= len(" on ")
	id = t.clip(id, max(width/2, width-widthOf(host)))
	return t.paint(strong, id) + " on " + t.paint(strong, t.clip(host, width-widthOf(id)))
}

// elapsed is the case's age, which stands still once the run has ended.
func (m *model) elapsed() time.Duration {
	switch {
	case m.board.OpenedAt.IsZero():
		return 0
	case m.board.over:
		return m.endedAt.Sub(m.board.OpenedAt)
	}
	return m.now().Sub(m.board.OpenedAt)
}
