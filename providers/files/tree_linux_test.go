package files

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	st "firebreak/internal/agentstate/statetest"
	"firebreak/internal/deadline"
	"firebreak/internal/testbox"
)

var state = Tree{Path: "/srv/a/state"}

func packed(t *testing.T, tree Tree) ([]byte, Manifest) {
	t.Helper()
	var b bytes.Buffer
	written, err := New().Pack(t.Context(), tree, &b)
	st.Must(t, err)
	m, err := ReadManifest(tree, bytes.NewReader(b.Bytes()))
	st.Must(t, err)
	if m.Digest() != written.Digest() {
		t.Fatal("the archive reads back with another digest")
	}
	return b.Bytes(), written
}

func TestATreeComesBackAsItWas(t *testing.T) {
	if !testbox.Enter(t, testbox.Root) {
		return
	}
	st.Lay(t, "/home", "victim")
	st.Lay(t, state.Path, "a b/\xff\n\x1b[2J", "-rf", "tool", "pipe|", "empty/", "locked/f", strings.Repeat("n", 255),
		"out -> /home/victim", "dangling -> \xfe")
	st.Give(t, state.Path, 1000)
	st.Must(t, os.Chmod(state.Path+"/tool", 0o750|os.ModeSetuid), os.Chmod(state.Path+"/locked", 0o500))
	before, outside := st.Picture(t, "/srv/a"), st.Picture(t, "/home")
	archive, m := packed(t, state)
	for range 2 {
		_, err := New().Remove(t.Context(), state, m)
		if st.Must(t, err); st.Exists(state.Path) {
			t.Fatal(st.Picture(t, "/srv/a"))
		}
	}
	for range 2 {
		kept, err := New().Restore(t.Context(), state, bytes.NewReader(archive), nil)
		if after := st.Picture(t, "/srv/a"); err != nil || len(kept) > 0 || after != before {
			t.Fatalf("%v %v\n%s\nwant\n%s", err, kept, after, before)
		}
	}
	if st.Picture(t, "/home") != outside {
		t.Error("what a link points to was changed")
	}
}

func TestOnlyWhatIsArchivedIsRemoved(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, state.Path, "same", "d/changed=one")
	_, m := packed(t, state)
	st.Lay(t, state.Path, "d/changed=two", "new", "planted -> /home")
	planted, err := New().Remove(t.Context(), state, m)
	_, now := packed(t, state)
	if got := now.Beyond(m); err != nil || len(planted) != 1 || now.Has(state.Path+"/same") ||
		!slices.Equal(got, []string{state.Path + "/d/changed", state.Path + "/new"}) {
		t.Errorf("left %q, planted %q, %v", got, planted, err)
	}
}

func TestASwapDuringRemovalLeadsNowhere(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprintf("a/state/d/%d", i))
	}
	// The same names and contents, so that only the descriptors protect them.
	st.Lay(t, "/home", names...)
	victim := st.Picture(t, "/home")
	for round := range 60 {
		st.Must(t, os.RemoveAll("/srv/a"), os.RemoveAll("/srv/spare"))
		level := []string{"/a", "/a/state", "/a/state/d"}[round%3]
		st.Lay(t, "/srv", append(names, "spare -> /home"+level)...)
		archive, m := packed(t, state)
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan struct{})
		go func() {
			defer close(done)
			for ctx.Err() == nil {
				_ = unix.Renameat2(unix.AT_FDCWD, "/srv"+level, unix.AT_FDCWD, "/srv/spare", unix.RENAME_EXCHANGE)
			}
		}()
		_, _ = New().Remove(t.Context(), state, m)
		_, _ = New().Restore(t.Context(), state, bytes.NewReader(archive), nil)
		stop()
		<-done
		if st.Picture(t, "/home") != victim {
			t.Fatalf("a swap of %s led outside", level)
		}
	}
}

func TestAMountIsNotCrossed(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, "/srv", "other/f=x", "a/state/m/f=x", "a/state/own")
	_, before := packed(t, state)
	st.Must(t, syscall.Mount("/srv/other", state.Path+"/m", "", syscall.MS_BIND, ""))
	_, err := New().Remove(t.Context(), state, before)
	_, now := packed(t, state)
	if err != nil || !st.Exists("/srv/other/f") || len(now.Beyond(Manifest{})) > 0 || !slices.Equal(now.Skipped, []string{state.Path + "/m"}) {
		t.Errorf("%v, skipped %q\n%s", err, now.Skipped, st.Picture(t, "/srv"))
	}
}

func TestPackRefuses(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, "/srv", "big", "deep/"+strings.Repeat("d/", maxDepth+1), "holder/c/journal.jsonl", "holder/c/originals/f", "link -> holder")
	st.Must(t, os.Truncate("/srv/big", maxBytes+1))
	for name, want := range map[string]error{
		"big": errTooBig, "deep": errTooDeep, "holder": ErrCase, "holder/c/originals/f": ErrCase, "link/c": ErrSymlink,
	} {
		if _, err := New().Pack(t.Context(), Tree{Path: "/srv/" + name}, io.Discard); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestRestoreReplacesNothing(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	st.Lay(t, state.Path, "d/f", "f", "x.db", "x.db-wal", "z")
	archive, m := packed(t, state)
	_, err := New().Remove(t.Context(), state, m)
	st.Must(t, err)
	st.Lay(t, state.Path, "d -> /home", "f -> /home/f", "x.db=newer")
	kept, err := New().Restore(t.Context(), state, bytes.NewReader(archive), nil)
	database, _ := os.ReadFile(state.Path + "/x.db")
	if err != nil || len(kept) != 3 || string(database) != "newer" || st.Picture(t, "/home") != "" ||
		st.Exists(state.Path+"/x.db-wal") || !st.Exists(state.Path+"/z") {
		t.Errorf("%v, kept %q\n%s", err, kept, st.Picture(t, "/srv"))
	}
}

func TestAnArchiveWritesOnlyInItsPlace(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	for _, h := range []tar.Header{
		{Name: "home/f"}, {Name: "/home/f"}, {Name: "srv/a/state/../../../home/f"}, {Name: "srv/a/beside"},
		{Name: "srv/a/state2"}, {Name: "srv/a/state/link/f"}, {Name: "srv/a/state/link"},
		{Name: "srv/a/state/hard", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"},
		{Name: "srv/a/state/device", Typeflag: tar.TypeChar},
	} {
		st.Must(t, os.RemoveAll("/srv/a"), os.Mkdir("/srv/a", 0o755))
		var b bytes.Buffer
		w := tar.NewWriter(&b)
		st.Must(t, w.WriteHeader(&tar.Header{Name: "srv/a/state/", Typeflag: tar.TypeDir, Mode: 0o755}),
			w.WriteHeader(&tar.Header{Name: "srv/a/state/link", Typeflag: tar.TypeSymlink, Linkname: "/home"}),
			w.WriteHeader(&h), w.Close())
		_, err := New().Restore(t.Context(), state, &b, nil)
		if err == nil || st.Picture(t, "/home") != "" || strings.Count(st.Picture(t, "/srv/a"), "\n") != 2 {
			t.Errorf("%s: %v\n%s", h.Name, err, st.Picture(t, "/srv"))
		}
	}
}

func TestLongWorkIsGivenUpOnlyWhenItStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		_, err := watched(t.Context(), "archive", "/x", func(p pulse) (int, error) {
			for _, pause := range []time.Duration{-1, -1, -1, +1} {
				time.Sleep(deadline.Limit + pause)
				_, _ = pulsedWriter{p, &out}.Write([]byte("."))
			}
			return 0, nil
		})
		time.Sleep(time.Minute)
		if !errors.Is(err, deadline.ErrTimedOut) || out.String() != "..." {
			t.Errorf("got %q, %v", &out, err)
		}
	})
}
