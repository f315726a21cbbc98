package netns

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"firebreak/internal/jail"
)

// ErrGone says that nothing holds the namespace any more.
var ErrGone = errors.New("the network namespace is gone")

// Do runs f inside the namespace, on a thread that is thrown away afterwards.
func Do(inode uint64, f func() error) error {
	name := fmt.Sprintf("net:[%d]", inode)
	if own, _ := os.Readlink("/proc/self/ns/net"); own == name {
		return jail.OnSpareThread(f)
	}
	file, err := find(inode, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return jail.OnSpareThread(func() error {
		if err := unix.Setns(int(file.Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("enter network namespace %d: %w", inode, err)
		}
		return f()
	})
}

// find looks among processes, then mounts, then descriptors: a namespace
// outlives its last process while one of the other two holds it.
func find(inode uint64, name string) (*os.File, error) {
	missing := ErrGone
	linked := func(pattern string) (paths []string) {
		links, _ := filepath.Glob(pattern)
		for _, link := range links {
			to, err := os.Readlink(link)
			if to == name {
				paths = append(paths, link)
			} else if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
				missing = fmt.Errorf("look for network namespace %d: %w", inode, fs.ErrPermission)
			}
		}
		return paths
	}
	for _, candidates := range []func() []string{
		func() []string { return linked("/proc/[0-9]*/ns/net") },
		func() []string { return mounted(name) },
		func() []string { return linked("/proc/[0-9]*/fd/*") },
	} {
		for _, path := range candidates() {
			if file := open(path, inode); file != nil {
				return file, nil
			}
		}
	}
	return nil, missing
}

func mounted(name string) (paths []string) {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(table)) {
		if f := strings.Fields(line); len(f) > 4 && f[3] == name {
			paths = append(paths, f[4])
		}
	}
	return paths
}

func open(path string, inode uint64) *os.File {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil
	}
	var st unix.Stat_t
	if unix.Fstat(int(file.Fd()), &st) != nil || st.Ino != inode {
		_ = file.Close()
		return nil
	}
	return file
}
