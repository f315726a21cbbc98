package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"firebreak/internal/incident"
	"firebreak/providers/host"
)

// holdRoot holds a process's root folder, or ours for the zero pin.
func holdRoot(pin incident.Pin) (*handle, error) {
	if pin == (incident.Pin{}) {
		return hold(unix.AT_FDCWD, "/", unix.O_DIRECTORY)
	}
	root, err := holdPinnedRoot(pin)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return nil, fmt.Errorf("pid %d: %w", pin.PID, host.ErrGone)
	}
	return root, err
}

func holdPinnedRoot(pin incident.Pin) (*handle, error) {
	// This descriptor stays with its process, even if the PID is then reused.
	proc, err := hold(unix.AT_FDCWD, "/proc/"+strconv.Itoa(pin.PID), unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	fd, err := openat(proc.fd(), "stat", unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), "stat")
	defer f.Close()
	stat, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	if startTime(string(stat)) != strconv.FormatUint(pin.Start, 10) {
		return nil, unix.ESRCH
	}
	return hold(proc.fd(), "root", unix.O_DIRECTORY)
}

// startTime returns field 22. Field 2 is the name, which may hold anything.
func startTime(stat string) string {
	fromThird := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fromThird) <= 22-3 {
		return ""
	}
	return fromThird[22-3]
}
