package program

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const killed = 137

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// A group is a program and, where a job can be made, all that it has started.
type group struct {
	leader *os.Process
	job    windows.Handle
}

func groupOf(p *os.Process) group {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{leader: p}
	}
	_ = p.WithHandle(func(h uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(h)) })
	return group{p, job}
}

func (g group) kill() {
	_ = windows.TerminateJobObject(g.job, killed)
	_ = g.leader.Kill()
}

func (g group) release() { _ = windows.CloseHandle(g.job) }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
