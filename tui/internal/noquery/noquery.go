// Package noquery keeps Bubble Tea v1 from querying the terminal at start-up.
//
// Its init asks for the background colour, which on a pty that does not answer
// stalls every command for 5 s and prints escape bytes. Go initialises packages
// in import-path order once their imports are done, so this one runs first as
// long as it imports only lipgloss and its path sorts before Bubble Tea's.
package noquery

import "github.com/charmbracelet/lipgloss"

// The value does not matter: no colour of ours depends on the background.
func init() { lipgloss.SetHasDarkBackground(true) }
