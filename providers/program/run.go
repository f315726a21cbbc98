package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// linger is how long a stream may stay open after the program has ended.
const linger = 500 * time.Millisecond

// New returns the Runner of this host.
//
// A program that a signal ended has the exit code 128 plus the signal. One that
// is ended because ctx was cancelled is no error: look at ctx. What a plain
// command leaves running is ended too, unless the command succeeded.
func New() Runner { return runner{} }

type runner struct{}

func (runner) Run(ctx context.Context, c Command) (Result, error) {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return Result{}, errors.New("the command is empty")
	}
	if c.Sandbox != nil {
		return runSandboxed(ctx, c)
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.SysProcAttr = c.Dir, detached()
	cmd.Env = append(cmd.Environ(), c.Env...)
	result, err := run(ctx, cmd, c)
	if err != nil {
		return result, fmt.Errorf("cannot start %s: %w", c.Args[0], err)
	}
	return result, nil
}

// run takes cmd from start to end, with c's input and timeout.
func run(ctx context.Context, cmd *exec.Cmd, c Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	stdout, stderr, err := start(cmd, c.Stdin)
	if err != nil {
		return Result{}, err
	}
	all := groupOf(cmd.Process)
	defer all.release()

	ended := make(chan *os.ProcessState, 1)
	go func() {
		_ = cmd.Wait() // the state says all that the error does
		ended <- cmd.ProcessState
	}()
	result := Result{Exit: killed}
	select {
	case state := <-ended:
		if result.Exit = exitCode(state); result.Exit != 0 {
			all.kill()
		}
	case <-ctx.Done():
		result.TimedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
		all.kill()
		select {
		case <-ended:
		case <-time.After(5 * time.Second): // one that waits on a dead mount cannot die
		}
	}
	until := time.Now().Add(linger)
	result.Stdout, result.Stderr = stdout.bytes(until), stderr.bytes(until)
	return result, nil
}

func start(cmd *exec.Cmd, stdin []byte) (stdout, stderr *capture, err error) {
	if stdout, err = newCapture(); err != nil {
		return nil, nil, err
	}
	defer stdout.input.Close()
	if stderr, err = newCapture(); err != nil {
		return nil, nil, err
	}
	defer stderr.input.Close()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout.input, stderr.input, linger
	if len(stdin) > 0 {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	return stdout, stderr, cause(cmd.Start())
}

// cause drops the program's name from an error of Start, since callers give it.
func cause(err error) error {
	if e, ok := errors.AsType[*exec.Error](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.PathError](err); ok && e.Op == "fork/exec" {
		return e.Err
	}
	return err
}
