package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"
)

var errTerminalGone = errors.New("the terminal is gone")

// show is the display on the process's own terminal.
func show(m tea.Model, attach func(send func(tea.Msg))) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return errors.New("standard input and output must be a terminal")
	}
	alive, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	program := tea.NewProgram(guarded{m, fail}, tea.WithAltScreen(), tea.WithoutSignalHandler(),
		tea.WithInput(watched{os.Stdin, fail}), tea.WithOutput(watched{os.Stdout, fail}))
	// A failure quits in good order: killed, Bubble Tea closes its reader while that is in use.
	context.AfterFunc(alive, program.Quit)
	attach(program.Send)
	_, err := program.Run()
	return cmp.Or(context.Cause(alive), err)
}

func isTerminal(r io.Reader) bool {
	f, ok := r.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// watched reports a hang-up. Bubble Tea ignores both the end of its input and
// a failed write, and would go on showing a question to nobody.
type watched struct {
	*os.File
	fail func(error)
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.File.Read(p)
	if err != nil {
		w.fail(errTerminalGone)
		return n, io.EOF
	}
	return n, nil
}

func (w watched) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if err != nil {
		w.fail(errTerminalGone)
	}
	return n, err
}

// guarded reports a model's panic, with its stack, as a failure.
type guarded struct {
	tea.Model
	fail func(error)
}

func (g guarded) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := tea.Quit
	g.try(func() { g.Model, cmd = g.Model.Update(msg) })
	return g, cmd
}

func (g guarded) View() (screen string) {
	g.try(func() { screen = g.Model.View() })
	return screen
}

func (g guarded) try(f func()) {
	if err := caught(func() error { f(); return nil }); err != nil {
		g.fail(err)
	}
}
