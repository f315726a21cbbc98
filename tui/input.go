package tui

import (
	"strconv"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// keys takes apart the letters that a slow link delivers as one message.
func (m *model) keys(k tea.KeyMsg) {
	if k.Type != tea.KeyRunes || k.Paste || k.Alt {
		m.press(k)
		return
	}
	for _, r := range k.Runes {
		m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
}

func (m *model) press(k tea.KeyMsg) {
	for _, a := range m.actions() {
		if key.Matches(k, a.Binding) {
			a.do()
			return
		}
	}
	switch d := m.dialog(); {
	case !m.atDialog || m.askingToStop || m.help != nil:
	case !d.armed:
		m.disturbances++
	case d.field != nil:
		d.field.press(k)
		d.edited()
	}
}

// actions lists the keys that work now, the most needed first.
func (m *model) actions() []action {
	t, d := m.theme, m.dialog()
	interrupt := on("ctrl+c", "stop", m.quit, "ctrl+c")
	switch {
	case m.askingToStop:
		return []action{
			on("y", "stop", m.leave, "y", "Y", "ctrl+c"),
			on("n", "go on", m.goOn, "n", "N", "esc", "enter"),
		}
	case m.help != nil:
		return append(scrolling(t, m.help, true), on("", "", m.quit, "ctrl+c"),
			on("esc", "close", m.closeHelp, "esc", "?", "q", "enter"))
	case m.atDialog && !d.armed:
		return []action{interrupt}
	case m.atDialog && d.field != nil:
		return append(append(d.actions(t, m.answer), m.tabbing()...), interrupt)
	case m.atDialog:
		return append(d.actions(t, m.answer), m.everywhere()...)
	}
	view := m.views[m.view]
	actions := view.actions(t)
	switch {
	case view.zoomed:
	case d != nil:
		actions = append([]action{on("esc", "back to the question", m.raise, "esc")}, actions...)
	case m.view != 0:
		actions = append(actions, on("esc", "steps", func() { m.open(0) }, "esc"))
	}
	if m.board.over {
		actions = append([]action{on("q", "leave", m.leave, "q", "ctrl+c")}, actions...)
	}
	return append(actions, m.everywhere()...)
}

func (m *model) everywhere() []action {
	actions := m.tabbing()
	for i := range m.views {
		actions = append(actions, on("", "", func() { m.open(i) }, strconv.Itoa(i+1)))
	}
	if !m.board.over && !m.leaving {
		actions = append(actions, on("q", "stop", m.quit, "q", "ctrl+c"))
	}
	return append(actions, on("?", "help", func() { m.help = &window{} }, "?"))
}

// tabbing goes round the views, and the dialog if there is one.
func (m *model) tabbing() []action {
	at, stops := m.view, len(m.views)+min(len(m.dialogs), 1)
	if m.atDialog {
		at = len(m.views)
	}
	return []action{
		on("tab", "views", func() { m.open((at + 1) % stops) }, "tab"),
		on("", "", func() { m.open((at + stops - 1) % stops) }, "shift+tab"),
	}
}

func (m *model) open(tab int) {
	if m.atDialog = tab == len(m.views); !m.atDialog {
		m.view = tab
	}
	if d := m.dialog(); d != nil && d.field == nil {
		// An enter meant for a view must not confirm a choice made before.
		d.choice = 0
	}
}

func (m *model) quit() {
	if m.board.over || m.leaving {
		m.leave()
		return
	}
	m.askingToStop, m.help = true, nil
}

func (m *model) goOn() {
	m.askingToStop = false
	m.raise()
}

func (m *model) closeHelp() {
	if m.help = nil; m.atDialog {
		m.raise()
	}
}
