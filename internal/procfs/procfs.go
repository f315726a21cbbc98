// Package procfs parses the files of Linux's /proc, on any system. It opens none.
package procfs

import (
	"bytes"
	"strconv"
	"strings"
)

// Stat is what /proc/PID/stat says.
type Stat struct {
	Name                 string
	State                byte
	PPID, Group, Session int
	TTY, Kernel          bool
	Threads              int
	// Start is in clock ticks since boot.
	Start uint64
}

// ParseStat reads /proc/PID/stat, and reports whether it was whole.
func ParseStat(data []byte) (Stat, bool) {
	// The name may hold anything, brackets and spaces included.
	open, end := bytes.IndexByte(data, '('), bytes.LastIndexByte(data, ')')
	f := strings.Fields(string(data[end+1:]))
	if open < 0 || end < open || len(f) < 20 {
		return Stat{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(f[i])
		return n
	}
	const kernelThread = 0x00200000
	start, err := strconv.ParseUint(f[19], 10, 64)
	return Stat{Name: string(data[open+1 : end]), State: f[0][0], PPID: number(1), Group: number(2), Session: number(3),
		TTY: number(4) != 0, Kernel: number(6)&kernelThread != 0, Threads: number(17), Start: start}, err == nil
}

// Dead reports whether the thread has ended.
func (s Stat) Dead() bool { return s.State == 'Z' || s.State == 'X' }

// SplitNUL reads a command line or an environment.
func SplitNUL(data []byte) []string {
	text := strings.TrimRight(string(data), "\x00")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\x00")
}

// Inode reads the number in a link such as socket:[123].
func Inode(link, kind string) uint64 {
	digits, ok := strings.CutPrefix(link, kind+":[")
	if !ok {
		return 0
	}
	n, _ := strconv.ParseUint(strings.TrimSuffix(digits, "]"), 10, 64)
	return n
}
