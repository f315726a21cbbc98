//go:build unix

package program

import (
	"os"
	"syscall"
)

const killed = 128 + int(syscall.SIGKILL)

// detached starts a session: a process group of its own, and no terminal.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// A group is a program and all that it has started.
type group struct{ id int }

func groupOf(p *os.Process) group { return group{p.Pid} }

func (g group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (group) release() {}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
