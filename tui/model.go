package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"firebreak/internal/incident"
)

// The messages, besides keys, sizes and batches of events.
type (
	// interrupted says that the caller's context has ended.
	interrupted struct{}
	// returned says that work has, and follows its last event.
	returned struct{ crashed bool }
	// quiet says that some time has passed since the disturbance of this number.
	quiet int
	tick  struct{}
)

// The model is where the responder is looking. The run's state is the board's.
type model struct {
	theme         *theme
	width, height int
	now           func() time.Time
	board         *board

	views []*browser
	view  int
	// dialogs wait in the order asked; atDialog shows the first, not the view.
	dialogs  []*dialog
	atDialog bool
	// disturbances counts what has put off arming a dialog.
	disturbances int
	help         *window
	askingToStop bool

	stop              func()
	leaving, returned bool
	endedAt           time.Time
}

func newModel(t *theme, stop func()) *model {
	b := &board{}
	m := &model{theme: t, width: defaultWidth, height: defaultHeight, now: time.Now, board: b, stop: stop}
	for _, l := range []listing{&stepList{board: b}, &findingList{board: b}, &credentialList{board: b}} {
		m.views = append(m.views, &browser{listing: l})
	}
	m.refresh()
	return m
}

func (m *model) Init() tea.Cmd { return nextTick() }

func nextTick() tea.Cmd { return tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	before := m.disturbances
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.width <= 0 || m.height <= 0 {
			// A serial console reports no size.
			m.width, m.height = defaultWidth, defaultHeight
		}
	case tea.KeyMsg:
		m.keys(msg)
	case []incident.Event:
		m.fold(msg)
	case quiet:
		if d := m.dialog(); d != nil && int(msg) == m.disturbances {
			d.armed = true
		}
	case tick:
		if !m.board.over {
			return m, nextTick()
		}
	case interrupted:
		m.leave()
	case returned:
		m.returned, m.board.over, m.leaving = true, true, m.leaving || msg.crashed
		m.refresh()
	}
	switch n := m.disturbances; {
	case m.leaving && m.returned:
		return m, tea.Quit
	case n != before:
		return m, tea.Tick(quietFor, func(time.Time) tea.Msg { return quiet(n) })
	}
	return m, nil
}

func (m *model) fold(batch []incident.Event) {
	for _, e := range batch {
		switch body := e.Body.(type) {
		case *question:
			m.ask(body)
		case withdrawn:
			m.dismiss(body.question)
		default:
			m.board.apply(e)
		}
	}
	m.refresh()
}

func (m *model) refresh() {
	if m.board.over && m.endedAt.IsZero() {
		m.endedAt, m.askingToStop = m.now(), false
	}
	m.board.asking = len(m.dialogs) > 0
	m.board.settle()
	for _, v := range m.views {
		v.refresh()
	}
}

// dialog returns the question to answer first, or nil.
func (m *model) dialog() *dialog {
	if len(m.dialogs) == 0 {
		return nil
	}
	return m.dialogs[0]
}

func (m *model) ask(q *question) {
	if m.leaving {
		// Work's context has ended, which answers it.
		return
	}
	d := q.open(&m.board.State)
	d.asked = q
	if m.dialogs = append(m.dialogs, d); len(m.dialogs) == 1 {
		m.raise()
	}
}

// raise shows the dialog, deaf to keys that were meant for what it replaces.
func (m *model) raise() {
	m.atDialog, m.help = len(m.dialogs) > 0, nil
	if m.atDialog {
		m.dialog().armed = false
		m.disturbances++
	}
}

func (m *model) answer(r reply) {
	q := m.dialog().asked
	q.reply <- r
	m.dismiss(q)
}

func (m *model) dismiss(q *question) {
	first := m.dialog()
	m.dialogs = slices.DeleteFunc(m.dialogs, func(d *dialog) bool { return d.asked == q })
	m.board.asking = len(m.dialogs) > 0
	if m.dialog() != first {
		m.raise()
	}
}

// leave ends the app as soon as work has returned.
func (m *model) leave() {
	m.leaving, m.askingToStop = true, false
	m.dialogs, m.atDialog, m.board.asking = nil, false, false
	if !m.board.over {
		m.stop()
	}
}
