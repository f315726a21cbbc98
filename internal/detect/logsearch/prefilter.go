package logsearch

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	gramSize  = 4
	maxStride = 4
)

// anchor is a literal, in folded spelling, that a signature cannot match without.
type anchor struct {
	text      []byte
	signature *Signature
}

// prefilter finds many literals in one pass. It hashes four bytes at every
// stride'th place: an anchor of stride+3 bytes or more must lie across one such
// place, so the table holds each anchor's first stride grams.
type prefilter struct {
	stride  int
	table   [1 << 16]uint16 // by hash, an index into buckets; 0 for none
	buckets [][]candidate
}

type candidate struct {
	gram   uint32
	offset int // of the gram in the anchor
	anchor *anchor
}

func hash(gram uint32) uint32 { return gram * 0x9e3779b1 >> 16 }

func newPrefilter(anchors []*anchor) *prefilter {
	p := &prefilter{stride: maxStride, buckets: make([][]candidate, 1)}
	for _, a := range anchors {
		p.stride = min(p.stride, len(a.text)-gramSize+1)
	}
	// The largest offset goes first, so that find reports in the text's order.
	for offset := p.stride - 1; offset >= 0; offset-- {
		for _, a := range anchors {
			gram := binary.LittleEndian.Uint32(a.text[offset:])
			slot := &p.table[hash(gram)]
			if *slot == 0 {
				*slot = uint16(len(p.buckets))
				p.buckets = append(p.buckets, nil)
			}
			p.buckets[*slot] = append(p.buckets[*slot], candidate{gram, offset, a})
		}
	}
	return p
}

// find reports, in order, every anchor that starts in text[from:to].
func (p *prefilter) find(text []byte, from, to int, found func(a *anchor, at int)) {
	probed := slices.Clip(text[:min(len(text), to+p.stride+gramSize-2)])
	for i := p.skip(probed, from); i+gramSize <= len(probed); i = p.skip(probed, i+p.stride) {
		gram := binary.LittleEndian.Uint32(text[i:])
		for _, c := range p.buckets[p.table[hash(gram)]] {
			at := i - c.offset
			if c.gram == gram && from <= at && at < to && bytes.HasPrefix(text[at:], c.anchor.text) {
				found(c.anchor, at)
			}
		}
	}
}

// skip returns the next place, from i on, whose gram may be an anchor's. It is
// the hot loop, kept apart so that it runs in registers.
func (p *prefilter) skip(text []byte, i int) int {
	for stride := p.stride; i+gramSize <= len(text); i += stride {
		if p.table[hash(binary.LittleEndian.Uint32(text[i:i+gramSize]))] != 0 {
			break
		}
	}
	return i
}
