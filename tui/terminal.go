package tui

import (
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
	alive, died := context.WithCancel(context.Background())
	defer died()
	program := tea.NewProgram(m, tea.WithAltScreen(), tea.WithoutSignalHandler(), tea.WithContext(alive),
		tea.WithInput(watched{os.Stdin, died}), tea.WithOutput(watched{os.Stdout, died}))
	attach(program.Send)
	_, err := program.Run()
	if err != nil && alive.Err() != nil {
		return errTerminalGone
	}
	return err
}

func isTerminal(r io.Reader) bool {
	f, ok := r.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// watched reports a hang-up. Bubble Tea ignores both the end of its input and
// a failed write, and would go on showing a question to nobody.
type watched struct {
	*os.File
	died func()
}

func (w watched) Read(p []byte) (int, error) { return w.check(w.File.Read(p)) }

func (w watched) Write(p []byte) (int, error) { return w.check(w.File.Write(p)) }

func (w watched) check(n int, err error) (int, error) {
	if err != nil {
		w.died()
	}
	return n, err
}
