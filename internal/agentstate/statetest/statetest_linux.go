package statetest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"firebreak/internal/incident"
)

// Must fails the test on any error.
func Must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Lay makes entries below dir: "a/" is a folder, "a -> b" a symlink, "a|" a
// FIFO, "a=text" a file, and "a" a file that holds its own name.
func Lay(t *testing.T, dir string, entries ...string) {
	t.Helper()
	for _, entry := range entries {
		name, target, link := strings.Cut(entry, " -> ")
		name, text, given := strings.Cut(name, "=")
		if !given {
			text = name
		}
		p := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(p), 0o755))
		switch {
		case link:
			Must(t, os.Symlink(target, p))
		case strings.HasSuffix(name, "/"):
			Must(t, os.MkdirAll(p, 0o755))
		case strings.HasSuffix(name, "|"):
			Must(t, syscall.Mkfifo(strings.TrimSuffix(p, "|"), 0o644))
		default:
			Must(t, os.WriteFile(p, []byte(text), 0o644))
		}
	}
}

// Give hands a whole tree to a user.
func Give(t *testing.T, dir string, uid int) {
	t.Helper()
	Must(t, filepath.Walk(dir, func(p string, _ fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(p, uid, uid)
	}))
}

// Picture describes all that is below dir, by the standard library alone.
func Picture(t *testing.T, dir string) string {
	t.Helper()
	var b strings.Builder
	Must(t, filepath.Walk(dir, func(p string, info fs.FileInfo, err error) error {
		if err != nil || p == dir {
			return err
		}
		text, _ := os.Readlink(p)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(p)
			Must(t, err)
			text = string(data)
		}
		st := info.Sys().(*syscall.Stat_t)
		fmt.Fprintf(&b, "%q %v %d:%d %d %q\n", p, info.Mode(), st.Uid, st.Gid, info.ModTime().UnixNano(), text)
		return nil
	}))
	return b.String()
}

// Exists does not follow a symlink in the last position.
func Exists(p string) bool {
	_, err := os.Lstat(p)
	return err == nil
}

// Contained starts an idle process whose root folder is dir. It ends at stop, or with the test.
func Contained(t *testing.T, dir string) (pin incident.Pin, stop func()) {
	t.Helper()
	for _, name := range []string{"/bin", "/lib", "/lib64", "/usr"} {
		if Exists(name) {
			Must(t, os.MkdirAll(dir+name, 0o755), syscall.Mount(name, dir+name, "", syscall.MS_BIND|syscall.MS_REC, ""))
		}
	}
	cmd := exec.Command("/bin/sleep", "300")
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: dir}
	Must(t, cmd.Start())
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
	Must(t, err)
	start, err := strconv.ParseUint(strings.Fields(string(stat))[21], 10, 64)
	Must(t, err)
	return incident.Pin{PID: cmd.Process.Pid, Start: start}, stop
}
