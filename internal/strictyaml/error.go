package strictyaml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Error is a problem at a place in a file. Line and Column count from 1.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

// Error returns "file:line:col: message", without the parts that are not known.
func (e *Error) Error() string {
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
	case e.File != "":
		return e.File + ": " + e.Message
	case e.Line > 0:
		return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message)
	}
	return e.Message
}

type position struct {
	file         string
	line, column int
}

func (p position) errorf(format string, a ...any) *Error {
	return &Error{File: p.file, Line: p.line, Column: p.column, Message: fmt.Errorf(format, a...).Error()}
}

// join puts errors in line order, and drops the repeats that aliases cause.
func join(errs []*Error) error {
	slices.SortStableFunc(errs, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	var all []error
	seen := map[Error]bool{}
	for _, e := range errs {
		if !seen[*e] {
			seen[*e] = true
			all = append(all, e)
		}
	}
	return errors.Join(all...)
}

func quotable(s string) bool { return utf8.RuneCountInString(s) <= maxQuoted }

// quote shows nothing of a long text: the start of a secret is secret too.
func quote(s string) string {
	if !quotable(s) {
		return fmt.Sprintf("(%d characters, not shown)", utf8.RuneCountInString(s))
	}
	return strconv.Quote(s)
}
