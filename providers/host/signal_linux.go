package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"firebreak/internal/incident"
)

// untouchable returns the host's init, firebreak and its ancestors.
func untouchable() map[int]bool {
	pids := map[int]bool{1: true}
	for pid := os.Getpid(); pid > 0 && !pids[pid]; {
		pids[pid] = true
		st, _ := procDir(unix.AT_FDCWD).stat("/proc/" + strconv.Itoa(pid) + "/stat")
		pid = st.PPID
	}
	return pids
}

// Signal implements Writer.
func (l *Local) Signal(_ context.Context, pin incident.Pin, s Signal) error {
	if pin.PID < 1 || untouchable()[pin.PID] {
		return fmt.Errorf("refusing to signal pid %d: it is init, firebreak or one of its ancestors", pin.PID)
	}
	// The pidfd is taken before the start time is checked, so both are of one process.
	pidfd, pidfdErr := unix.PidfdOpen(pin.PID, 0)
	if pidfdErr == nil {
		defer unix.Close(pidfd)
	}
	dir, err := l.openPinned(pin)
	if err == nil {
		dir.close()
		if pidfdErr == nil {
			err = unix.PidfdSendSignal(pidfd, unix.SignalNum(string(s)), nil, 0)
		} else {
			err = unix.Kill(pin.PID, unix.SignalNum(string(s)))
		}
	}
	if err = gone(err); err == nil || errors.Is(err, ErrGone) {
		return nil
	}
	return needsRoot(fmt.Errorf("send %s to pid %d: %w", s, pin.PID, err))
}

func needsRoot(err error) error {
	if errors.Is(err, os.ErrPermission) && os.Geteuid() != 0 {
		return incident.WithHint(err, "run it with sudo, or see the plan with --dry-run")
	}
	return err
}

// Still implements Reader.
func (l *Local) Still(ctx context.Context, pin incident.Pin) (bool, error) {
	return within(ctx, l, pin, func(dir procDir) (bool, error) {
		if inFrozenCgroup(dir) {
			return true, nil
		}
		tasks, names, err := dir.list("task")
		if err != nil {
			return false, err
		}
		defer tasks.close()
		var stopped, inKernel bool
		for _, name := range names {
			switch st, err := tasks.stat(name + "/stat"); {
			case err != nil || st.Dead():
			case st.State == 'T':
				stopped = true
			case st.State == 'D':
				inKernel = true
			default:
				return false, nil
			}
		}
		// A thread that waits in the kernel, as a vfork parent does, stops before it runs again.
		status, err := dir.read("status")
		pending, _ := strconv.ParseUint(field(status, "ShdPnd"), 16, 64)
		return stopped || (inKernel && pending&(1<<(unix.SIGSTOP-1)) != 0), err
	})
}
