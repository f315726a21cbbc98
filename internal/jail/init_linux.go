package jail

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
)

// Namespaces returns the attributes that start a process as PID 1 of new PID,
// network, mount, UTS and IPC namespaces, which end when the caller does. With
// user set it is also root of a new user namespace, mapped to the caller.
func Namespaces(user bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Pdeathsig: syscall.SIGKILL,
	}
	if user {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attr
}

// KeepIDs lets root keep every id in its new user namespace. With only its own,
// a folder in another user's home would be out of its reach.
func KeepIDs(attr *syscall.SysProcAttr) *syscall.SysProcAttr {
	if attr.UidMappings != nil && os.Geteuid() == 0 {
		attr.UidMappings, attr.GidMappings = ownIDs("uid_map"), ownIDs("gid_map")
	}
	return attr
}

func ownIDs(name string) (ids []syscall.SysProcIDMap) {
	table, _ := os.ReadFile("/proc/self/" + name)
	for line := range strings.Lines(string(table)) {
		var first, outside, size int64
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: int(first), HostID: int(first), Size: int(min(size, math.MaxInt32))})
		}
	}
	return ids
}

// Supervise does PID 1's job: it runs cmd, passes signals on to it, reaps
// orphans, and returns cmd's exit code.
func Supervise(cmd *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s)
		}
	}()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case pid == cmd.Process.Pid && status.Signaled():
			return 128 + int(status.Signal()), nil
		case pid == cmd.Process.Pid:
			return status.ExitStatus(), nil
		}
	}
}
