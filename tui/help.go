package tui

var helpKeys = [][2]string{
	{"tab, 1 2 3", "Go to the steps, findings or credentials"},
	{"up down, k j", "Move or scroll; also pgup, pgdown, g and G"},
	{"enter", "Open the selected row in full"},
	{"f", "Follow the running step again"},
	{"esc", "Go back"},
	{"q, ctrl+c", "Stop the run, after asking; leave once it has finished"},
}

var helpAnswers = [][2]string{
	{"y n, left right", "Choose; nothing happens until you press enter"},
	{"enter", "Confirm the marked choice"},
	{"esc", "Say no, or leave a task for later"},
	{"tab", "Look at the case first; esc brings you back"},
}

func (m *model) viewHelp(height int) []string {
	t, width := m.theme, min(m.width, defaultWidth)
	p := t.page(width - frameWidth)
	table := func(rows [][2]string) {
		for _, row := range rows {
			p.hang(t.paint(strong, pad(row[0], 17)), normal, row[1])
		}
	}
	table(helpKeys)
	p.blank()
	p.text(normal, "When you are asked:")
	table(helpAnswers)
	p.blank()
	p.text(normal, "A change is proved only when its effect was seen. What you decline or leave stays in the case, for firebreak resume.")
	lines, note := m.help.show(t, p.lines, height-frameHeight)
	return centred(t.frame("Help", note, lines, width, len(lines)+frameHeight), m.width, height)
}

func (m *model) viewStop(height int) []string {
	width := min(m.width, defaultWidth)
	p := m.theme.page(width - frameWidth)
	p.text(normal, "What has been changed stays in force, and the case is kept.")
	p.text(normal, "Go on later with firebreak resume, or lift it with firebreak undo.")
	return centred(m.theme.frame("Stop the run?", "", p.lines, width, min(len(p.lines)+frameHeight, height)), m.width, height)
}
