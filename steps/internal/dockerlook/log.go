package dockerlook

import (
	"context"
	"fmt"
	"io"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
)

// KeepLog passes a container's whole log through read, and stores its last
// keepMiB. A log that cannot be read is a gap; the error is the case's own.
func KeepLog(ctx context.Context, env *steps.Env, c docker.Container, keepMiB int64, read func(io.Reader) error) error {
	name := "the log of the container " + c.Name
	log, err := env.Docker.Logs(ctx, c)
	if err != nil {
		env.Gap(name, incident.WithHint(err, "its log driver is %s: save the log from where that sends it, and pass --logs", c.LogDriver))
		return nil
	}
	defer log.Close()
	end := &tail{limit: int(max(keepMiB, 0) << 20)}
	if err := read(io.TeeReader(log, end)); err != nil {
		env.Gap(name, err)
	}
	kept := end.bytes()
	skipped := end.total - int64(len(kept))
	source := fmt.Sprintf("the log of the container %.12s, bytes %d to %d", c.ID, skipped, end.total)
	if len(kept) == 0 || Stored(env, source) {
		return nil
	}
	if skipped > 0 {
		Note(env, "only the last %d MiB of %s were copied into the case", keepMiB, name)
	}
	_, err = env.Original(c.Name+".log", source, Bytes(kept))
	return err
}

// A tail keeps the end of what is written to it. The API cannot seek in a log.
type tail struct {
	limit int
	total int64
	data  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.total += int64(len(p))
	// With some slack, so that the data is not moved on every write.
	if t.data = append(t.data, p...); len(t.data) > t.limit+t.limit/2 {
		t.data = t.data[:copy(t.data, t.bytes())]
	}
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.data[max(len(t.data)-t.limit, 0):] }
