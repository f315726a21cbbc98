package podlook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"firebreak/internal/detect"
	"firebreak/internal/steptest"
	"firebreak/internal/testbox"
	"firebreak/providers/kube"
)

// local stands in for a pod with the box's own sh and tools, which are not the cluster tests' busybox.
type local struct{ kube.Pods }

func (local) Exec(ctx context.Context, _ kube.Ref, c kube.Command) (int, error) {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
	err := cmd.Run()
	if ctx.Err() == nil && cmd.ProcessState != nil {
		return cmd.ProcessState.ExitCode(), nil
	}
	return 0, err
}

func TestTheScriptsRunInAPlainShell(t *testing.T) {
	if !testbox.Enter(t) {
		return
	}
	const odd = "-a $(b) 'c'\n*"
	testbox.Must(t, os.MkdirAll("/tmp/a dir", 0o755))
	testbox.Must(t, os.WriteFile("/tmp/a dir/"+odd, []byte("0123456789"), 0o644))
	testbox.Must(t, os.Symlink("/etc", "/tmp/a dir/.link"))
	testbox.Must(t, syscall.Mkfifo("/tmp/a dir/pipe", 0o644))
	child := exec.Command("sleep", "60")
	child.Dir, child.Env = "/tmp/a dir", []string{"A=1\n2"}
	testbox.Must(t, child.Start())
	defer func() { _ = child.Process.Kill() }()

	s := NewShell(t.Context(), local{}, kube.Ref{}, "")
	env, _ := steptest.New("look")
	j, err := s.Look(env, detect.Site{})
	testbox.Must(t, err)
	p := j.Process(child.Process.Pid)
	if p == nil || p.Program() != "sleep" || p.PPID != os.Getpid() || j.Context(p).Cwd != child.Dir || !slices.Equal(j.Context(p).Environ, child.Env) {
		t.Errorf("%+v", p)
	}
	var walked []string
	testbox.Must(t, fs.WalkDir(s.FS(), "tmp/a dir", func(_ string, e fs.DirEntry, err error) error {
		walked = append(walked, e.Name())
		return err
	}))
	if !slices.Equal(walked, []string{"a dir", odd, ".link"}) {
		t.Errorf("walked %q", walked)
	}
	var start bytes.Buffer
	if err := s.Copy(&start, "/tmp/a dir/"+odd, 4); !errors.Is(err, ErrTooLong) || start.String() != "0123" {
		t.Errorf("%q, %v", start.String(), err)
	}
	if err := s.Copy(io.Discard, "/tmp/a dir/pipe", 4); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a pipe: %v", err)
	}
	for _, script := range []string{"exec sleep 60", "true"} {
		if err := s.run(script, "", io.Discard, 1, 100*time.Millisecond); !errors.Is(err, errSlow) {
			t.Errorf("%s, once the shell has hung: %v", script, err)
		}
	}
}
