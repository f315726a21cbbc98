package imagetest

import (
	"archive/tar"
	"bytes"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"firebreak/internal/testbox"
)

// A layer is a tar file in the making. The first entry under a name wins.
type layer struct {
	t    *testing.T
	buf  bytes.Buffer
	tar  *tar.Writer
	seen map[string]bool
}

func newLayer(t *testing.T) *layer {
	l := &layer{t: t, seen: map[string]bool{".": true}}
	l.tar = tar.NewWriter(&l.buf)
	return l
}

func (l *layer) add(h tar.Header, data []byte) {
	h.Name, h.Size = strings.TrimPrefix(h.Name, "/"), int64(len(data))
	if l.seen[h.Name] {
		return
	}
	l.seen[h.Name] = true
	l.dir(path.Dir(h.Name), 0o755)
	if h.ModTime.IsZero() {
		h.ModTime = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	testbox.Must(l.t, l.tar.WriteHeader(&h))
	_, err := l.tar.Write(data)
	testbox.Must(l.t, err)
}

func (l *layer) dir(name string, mode int64) {
	l.add(tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: mode}, nil)
}

func (l *layer) link(name, target string) {
	l.add(tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}, nil)
}

func (l *layer) file(name string, data []byte) { l.add(tar.Header{Name: name, Mode: 0o644}, data) }

// copy takes a file of the machine's. It keeps the time, which Python's bytecode is checked against.
func (l *layer) copy(name, source string) {
	info, err := os.Stat(source)
	testbox.Must(l.t, err)
	data, err := os.ReadFile(source)
	testbox.Must(l.t, err)
	l.add(tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}, data)
}

func (l *layer) bytes() []byte {
	testbox.Must(l.t, l.tar.Close())
	return l.buf.Bytes()
}
