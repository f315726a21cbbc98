package podlook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"firebreak/internal/incident"
	"firebreak/providers/kube"
	"firebreak/steps"
)

// A Log is the end of one container's output.
type Log struct {
	kube.LogQuery
	// Name stands where a file's path would.
	Name string
	Data []byte
	// Live says that the processes that run now may have written it.
	Live bool
}

// Logs stores the current and previous log of each of a pod's containers under
// originals/, and passes it to each. A log that cannot be read is a gap.
func Logs(ctx context.Context, env *steps.Env, t incident.Target, limit int64, each func(Log)) (failures error) {
	pod, err := env.Kube.Pod(ctx, kube.RefOf(t))
	if err != nil {
		return err
	}
	spec, err := env.Kube.Describe(ctx, pod.Namespace, kube.Owner{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID})
	if err != nil {
		return err
	}
	for _, c := range spec.Launches {
		lasting := slices.ContainsFunc(pod.Containers, func(k kube.Container) bool { return k.Name == c.Container })
		if c.Former || (!lasting && strings.HasPrefix(c.Container, "firebreak")) {
			continue
		}
		for _, previous := range []bool{false, true} {
			l := Log{LogQuery: kube.LogQuery{Container: c.Container, Previous: previous}, Live: lasting && !previous}
			if l.Name = fmt.Sprintf("pod/%s/%s.log", pod.Ref, c.Container); previous {
				l.Name = strings.TrimSuffix(l.Name, "log") + "previous.log"
			}
			end := &tail{limit: int(max(limit, 1))}
			err := env.Kube.Log(ctx, pod.Ref, l.LogQuery, end)
			if err != nil && !errors.Is(err, kube.ErrNoLog) {
				env.Gap(l.Name, err)
			}
			if errors.Is(err, kube.ErrForbidden) || errors.Is(err, kube.ErrUnreachable) {
				return failures // The rest would fare no better.
			}
			if l.Data = end.bytes(); end.cut {
				env.Gap(l.Name, fmt.Errorf("only its last %s were read", incident.Count(len(l.Data), "byte")))
			}
			if err == nil || len(l.Data) > 0 {
				failures = errors.Join(failures, l.keep(env))
				each(l)
			}
		}
	}
	return failures
}

// keep stores a log, unless the case has these very bytes of it.
func (l Log) keep(env *steps.Env) error {
	sum := fmt.Sprintf("%x", sha256.Sum256(l.Data))
	if slices.ContainsFunc(env.Case.Artifacts.All(), func(a incident.Artifact) bool { return a.Source == l.Name && a.SHA256 == sum }) {
		return nil
	}
	_, err := env.Original(l.Name, l.Name, func(w io.Writer) error {
		_, err := w.Write(l.Data)
		return err
	})
	return err
}

// A tail keeps the end of what is written to it.
type tail struct {
	data  []byte
	limit int
	cut   bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*t.limit {
		t.trim()
	}
	return len(p), nil
}

func (t *tail) trim() {
	if over := len(t.data) - t.limit; over > 0 {
		t.data, t.cut = t.data[:copy(t.data, t.data[over:])], true
	}
}

// bytes drops a line that has lost its start, which may be half a secret.
func (t *tail) bytes() []byte {
	if t.trim(); t.cut {
		return t.data[bytes.IndexByte(t.data, '\n')+1:]
	}
	return t.data
}
