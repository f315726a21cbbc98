package logsearch

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/transform"

	"firebreak/internal/textfile"
)

const (
	// Real logs shrink 5 to 50 times; gzip at its best, about 1,000 times.
	maxRatio = 200
	// A rotated log is sometimes compressed twice. A crafted one never ends.
	maxLayers = 3
	// Enough to reach tar's mark, the furthest in.
	sniffSize = 265
	// A reader that returns nothing this many times in a row is stuck.
	maxEmptyReads = 100
)

// unreadable lists formats whose text a search cannot see, and which would
// otherwise pass for a log with no hits.
var unreadable = []struct {
	offset           int
	magic, name, fix string
}{
	{0, "\x28\xb5\x2f\xfd", "a zstd stream", "unpack it with zstd -d"},
	{1, "\x2a\x4d\x18", "a zstd stream", "unpack it with zstd -d"}, // a skippable frame, as pzstd writes
	{0, "\xfd7zXZ\x00", "an xz stream", "unpack it with xz -d"},
	{0, "\x5d\x00\x00\x80\x00", "an lzma stream", "unpack it with xz -d"},
	{0, "\x04\x22\x4d\x18", "an lz4 stream", "unpack it with lz4 -d"},
	{0, "\x1f\x9d", "a compress (.Z) stream", "unpack it with gzip -d"},
	{0, "PK\x03\x04", "a zip archive", "extract its files"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", "extract its files"},
	{257, "ustar\x00", "a tar archive", "extract its files"},
	{257, "ustar  \x00", "a tar archive", "extract its files"},
	{0, "LPKSHHRH", "a binary systemd journal", "print it with journalctl --all --file"},
}

// openText removes compression and UTF-16, both recognised by content.
func openText(source *meter, allowance int64) (io.Reader, error) {
	var r io.Reader = source
	for layers := 0; ; layers++ {
		buffered := bufio.NewReader(r)
		// A meter repeats its error, so the one dropped here comes again.
		head, _ := buffered.Peek(sniffSize)
		if err := refuse(string(head)); err != nil {
			return nil, err
		}
		format := compression(string(head))
		if format == "" {
			if enc := textfile.UTF16(head); enc != nil {
				return transform.NewReader(buffered, enc.NewDecoder()), nil
			}
			return buffered, nil
		}
		if layers == maxLayers {
			return nil, fmt.Errorf("refusing a stream that is compressed more than %d times over", maxLayers)
		}
		inner, err := decompress(format, buffered)
		if err != nil {
			return nil, fmt.Errorf("%s stream: %w", format, err)
		}
		r = &meter{ctx: source.ctx, r: &bombGuard{r: inner, format: format, source: source, allowance: allowance}}
	}
}

func refuse(head string) error {
	for _, f := range unreadable {
		if len(head) > f.offset && strings.HasPrefix(head[f.offset:], f.magic) {
			return fmt.Errorf("cannot search %s: %s first", f.name, f.fix)
		}
	}
	return nil
}

func compression(head string) string {
	switch {
	case strings.HasPrefix(head, "\x1f\x8b"):
		return "gzip"
	case len(head) >= 4 && head[:3] == "BZh" && '1' <= head[3] && head[3] <= '9':
		return "bzip2"
	}
	return ""
}

func decompress(format string, r io.Reader) (io.Reader, error) {
	if format == "bzip2" {
		return bzip2.NewReader(r), nil
	}
	return gzip.NewReader(r)
}

// meter counts what it reads, stops on cancellation, and repeats its first error.
type meter struct {
	ctx context.Context
	r   io.Reader
	n   int64
	err error
}

func (m *meter) Read(p []byte) (int, error) {
	for empty := 0; m.err == nil; empty++ {
		if m.err = m.ctx.Err(); m.err != nil {
			break
		}
		var n int
		n, m.err = m.r.Read(p)
		m.n += int64(n)
		if n > 0 || len(p) == 0 {
			return n, m.err
		}
		if m.err == nil && empty == maxEmptyReads {
			m.err = io.ErrNoProgress
		}
	}
	return 0, m.err
}

// bombGuard holds a decompressor's output in proportion to the outermost
// stream, so that nesting does not multiply the limit.
type bombGuard struct {
	r         io.Reader
	format    string
	source    *meter
	allowance int64
	n         int64
}

func (g *bombGuard) Read(p []byte) (int, error) {
	if g.n > g.allowance+maxRatio*g.source.n {
		return 0, fmt.Errorf("refusing a likely decompression bomb: the %s stream expands past %d MiB plus %d times its size",
			g.format, g.allowance>>20, maxRatio)
	}
	n, err := g.r.Read(p)
	g.n += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s stream: %w", g.format, err)
	}
	return n, err
}
