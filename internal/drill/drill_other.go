//go:build !linux

package drill

import (
	"context"
	"errors"
	"os"

	"firebreak/internal/app"
	"firebreak/internal/incident"
)

var errNeedsLinux = incident.WithHint(errors.New("a drill needs Linux namespaces"), "run it in a Linux virtual machine")

// Play has no part to play here.
func Play() (code int, played bool) { return 0, false }

// Inside is never true here.
func Inside() bool { return false }

// Launch says that a drill needs Linux.
func Launch(context.Context, string, []string, *os.File, *os.File, *os.File) (int, error) {
	return 0, errNeedsLinux
}

// A Range is a staged incident.
type Range struct{}

// Begin says that a drill needs Linux.
func Begin(context.Context) (*Range, error) { return nil, errNeedsLinux }

// Request says that a drill needs Linux.
func (*Range) Request(string, bool) (app.Request, error) { return app.Request{}, errNeedsLinux }

// Score has nothing to judge here.
func (*Range) Score(s incident.Summary) (incident.Summary, []Objective) { return s, nil }
