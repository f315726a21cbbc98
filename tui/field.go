package tui

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// A field is one line of typed text.
type field struct{ textinput.Model }

func newField() *field {
	f := &field{textinput.New()}
	f.CharLimit = 1000
	// Reading the clipboard would run a program of the suspect host.
	f.KeyMap.Paste.SetEnabled(false)
	f.Cursor.SetMode(cursor.CursorStatic)
	f.Focus()
	return f
}

func (f *field) press(k tea.KeyMsg) { f.Model, _ = f.Update(k) }

// view is ours because pasted text has to be cleaned like any other.
func (f *field) view(t *theme, width int) string {
	text, at := []rune(f.Value()+" "), f.Position()
	before, under := t.clean(string(text[:at])), t.clean(string(text[at]))
	before = ansi.TruncateLeft(before, widthOf(before+under)-width, "")
	if at == len(text)-1 {
		return before + t.paint(strong, "_")
	}
	return ansi.Truncate(before+t.invert(normal, under)+t.clean(string(text[at+1:])), max(width, 0), "")
}
