// Package logsearch searches one log stream for signatures. It opens no files
// and judges nothing.
//
// A stream is unpacked (input.go) and read in overlapping blocks (window.go).
// Each block is folded to one spelling (fold.go), a filter finds the literal
// anchors in it (prefilter.go), and only the text near an anchor meets a
// regular expression (signature.go). Text and times are worked out only for
// the hits that are kept.
package logsearch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"
)

const defaultKeep = 20

// Hit is one line that matched one signature.
type Hit struct {
	Signature *Signature
	// Line counts from 1.
	Line int
	// Text is the line without colour codes or control characters, passed
	// through Options.Clean, then cut to about 300 bytes around the match.
	Text string
	// Time is the line's own timestamp, else the nearest earlier one close by,
	// else zero.
	Time time.Time
}

// Options tune a search. The zero value is ready to use.
type Options struct {
	// Keep is how many of each signature's first hits are kept; 20 by default.
	Keep int
	// Clean removes secrets. It gets up to 8 KiB each side of the match.
	Clean func(string) string
	// Location is the zone of timestamps that name none; time.Local by default.
	Location *time.Location
}

// Result is what a search found.
type Result struct {
	// Hits is in line order, and has each signature's last hit even beyond Keep.
	Hits []Hit
	// Counts has the number of matching lines by signature id.
	Counts map[string]int
	// Bytes is how much was read from the stream, before any unpacking.
	Bytes int64
}

// Search reads r to its end in bounded memory. With an error (damage, a format
// it cannot read, cancellation, a limit) it still returns what it found.
// Cancellation is seen between reads; it does not interrupt one that blocks.
func (s *Set) Search(ctx context.Context, r io.Reader, o Options) (Result, error) {
	return s.search(ctx, r, o, defaultLimits)
}

// limits are the sizes that tests shrink to reach every edge quickly.
type limits struct {
	block  int   // bytes searched at a time
	margin int   // bytes of context on each side of a block
	unpack int64 // bytes that any compressed stream may expand to
}

var defaultLimits = limits{block: 256 << 10, margin: 8 << 10, unpack: 256 << 20}

func (s *Set) search(ctx context.Context, r io.Reader, o Options, lim limits) (Result, error) {
	if o.Keep <= 0 {
		o.Keep = defaultKeep
	}
	if o.Location == nil {
		o.Location = time.Local
	}
	run := search{set: s, options: o, line: 1, tallies: make([]tally, len(s.signatures))}
	source := &meter{ctx: ctx, r: r}
	text, err := openText(source, lim.unpack)
	if err != nil {
		return run.result(source.n), err
	}
	w := newWindow(text, lim)
	for w.next() {
		run.block(w)
	}
	if w.damaged() {
		err = fmt.Errorf("reading stopped at line %d: %w", run.line, w.err)
	}
	return run.result(source.n), err
}

// search is the state of one call of Search.
type search struct {
	set     *Set
	options Options
	line    int // the line on which the next block starts
	tallies []tally
	hits    []Hit
}

// tally is one signature's share of a search.
type tally struct {
	count int
	line  int    // the last line counted
	late  *match // this block's last match beyond Keep
	last  *Hit   // the stream's last hit beyond Keep
}

// match is a confirmed anchor, by its place in a block's folded text.
type match struct{ start, end int }

func (s *search) block(w *window) {
	text, counted := w.folded.text, w.from
	s.set.filter.find(text, w.from, w.to, func(a *anchor, at int) {
		s.line += bytes.Count(text[counted:at], newline)
		counted = at
		t, m := &s.tallies[a.signature.index], match{at, at + len(a.text)}
		if t.line == s.line || !a.signature.confirms(text, m) {
			return
		}
		t.count++
		t.line = s.line
		switch {
		case t.count <= s.options.Keep:
			s.hits = append(s.hits, s.hit(w, a.signature, m, s.line))
		case t.late == nil:
			t.late = new(m)
		default:
			*t.late = m
		}
	})
	s.line += bytes.Count(text[counted:w.to], newline)
	for i := range s.tallies {
		if t := &s.tallies[i]; t.late != nil {
			t.last = new(s.hit(w, s.set.signatures[i], *t.late, t.line))
			t.late = nil
		}
	}
}

func (s *search) hit(w *window, sig *Signature, m match, line int) Hit {
	around := w.around(m)
	return Hit{
		Signature: sig,
		Line:      line,
		Text:      around.excerpt(sig, s.options.Clean),
		Time:      around.time(s.options.Location),
	}
}

func (s *search) result(read int64) Result {
	res := Result{Hits: s.hits, Counts: map[string]int{}, Bytes: read}
	for i, t := range s.tallies {
		if t.count > 0 {
			res.Counts[s.set.signatures[i].ID] = t.count
		}
		if t.last != nil {
			res.Hits = append(res.Hits, *t.last)
		}
	}
	slices.SortFunc(res.Hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Signature.index, b.Signature.index))
	})
	return res
}
