package logsearch

import (
	"bytes"
	"errors"
	"io"
)

// headSize is how much of a line's start is searched for its timestamp.
const headSize = 256

var newline = []byte{'\n'}

// window slides over a stream. Each position holds one block with a margin on
// both sides. An anchor belongs to the block in which it starts, so each is
// seen once and in context, however long its line is.
type window struct {
	limits
	r   io.Reader
	err error

	raw    []byte // margin, block, margin
	end    int    // where the block ends in raw
	moved  bool   // raw no longer starts at the stream's start
	head   []byte // once moved, the start of the line that raw begins in
	onlyCR bool   // lines end in a bare CR

	folded   folded
	from, to int // the block's place in folded.text
}

func newWindow(r io.Reader, lim limits) *window {
	return &window{limits: lim, r: r, raw: make([]byte, 0, lim.block+2*lim.margin+2*maxUnit)}
}

// next moves to the next block, and reports whether there is one.
func (w *window) next() bool {
	first := w.end == 0
	w.slide()
	w.fill()
	if first {
		// Among LFs a bare CR redraws a progress bar, and grep -n counts no line.
		w.onlyCR = bytes.IndexByte(w.raw, '\n') < 0
	}
	if w.onlyCR {
		w.convertCR()
	}
	start := w.end
	if start == len(w.raw) {
		return false
	}
	w.folded.reset()
	w.folded.add(w.raw[:start], 0, start)
	w.from = len(w.folded.text)
	w.end = w.folded.add(w.raw, start, min(start+w.block, len(w.raw)))
	w.to = len(w.folded.text)
	w.folded.add(w.raw, w.end, len(w.raw))
	return true
}

func (w *window) damaged() bool { return w.err != nil && !errors.Is(w.err, io.EOF) }

func (w *window) slide() {
	drop := w.end - w.margin
	if drop <= 0 {
		return
	}
	if start := bytes.LastIndexByte(w.raw[:drop], '\n') + 1; start > 0 || !w.moved {
		w.head = append(w.head[:0], w.raw[start:min(start+headSize, len(w.raw))]...)
	}
	w.raw = w.raw[:copy(w.raw, w.raw[drop:])]
	w.end -= drop
	w.moved = true
}

func (w *window) fill() {
	for w.err == nil && len(w.raw) < cap(w.raw) {
		free := w.raw[len(w.raw):cap(w.raw)]
		var n int
		n, w.err = w.r.Read(free)
		w.raw = w.raw[:len(w.raw)+len(dropNUL(free[:n]))]
	}
}

func (w *window) convertCR() {
	for i := w.end; ; i++ {
		n := bytes.IndexByte(w.raw[i:], '\r')
		// A CR in the last place waits until the byte after it has been read.
		if i += n; n < 0 || i+1 == len(w.raw) {
			return
		}
		if w.raw[i+1] != '\n' {
			w.raw[i] = '\n'
		}
	}
}

// dropNUL removes, in place, the holes that crashes and copytruncate leave.
func dropNUL(p []byte) []byte {
	n := bytes.IndexByte(p, 0)
	if n < 0 {
		return p
	}
	for _, c := range p[n:] {
		if c != 0 {
			p[n] = c
			n++
		}
	}
	return p[:n]
}

// surroundings is the raw text within a margin's reach of a match.
type surroundings struct {
	earlier           []byte // whole lines before the match's line
	head              []byte // the line's start, where that is out of reach
	before, at, after []byte // the line, split at the anchor's ends
	cutLeft, cutRight bool   // the line goes on past before, or after
}

func (w *window) around(m match) surroundings {
	start := w.folded.source(w.raw, m.start)
	left, right := max(0, start-w.margin), min(len(w.raw), start+w.margin)
	end := min(w.folded.source(w.raw, m.end), right)
	s := surroundings{before: w.raw[left:start], at: w.raw[start:end], after: w.raw[end:right]}

	s.cutLeft = left > 0 || w.moved
	if i := bytes.LastIndexByte(s.before, '\n'); i >= 0 {
		s.earlier, s.before = s.before[:i], s.before[i+1:]
		if s.cutLeft {
			_, s.earlier, _ = bytes.Cut(s.earlier, newline)
		}
		s.cutLeft = false
	} else if s.cutLeft {
		s.head = w.head
		if i := bytes.LastIndexByte(w.raw[:left], '\n') + 1; i > 0 || !w.moved {
			s.head = w.raw[i:min(i+headSize, len(w.raw))]
		}
	}

	var ended bool
	s.after, _, ended = bytes.Cut(s.after, newline)
	s.cutRight = !ended && (right < len(w.raw) || w.damaged())
	return s
}
