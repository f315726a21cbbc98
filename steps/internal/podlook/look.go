package podlook

import (
	"bytes"
	"cmp"
	"crypto/rand"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/internal/secrets"
	"firebreak/steps"
)

//go:embed survey.sh
var surveyScript string

const (
	maxAnswer = 32 << 20
	// maxSniffed is as much of an executable as the judge reads.
	maxSniffed = 16 << 20
)

// Look returns a judge of the container as it says it is. The config's selectors are added to site.
func (s *Shell) Look(env *steps.Env, site detect.Site) (*detect.Judge, error) {
	var answer bytes.Buffer
	mark := rand.Text()
	// A checkout on Windows may have changed the line ends.
	err := s.run(strings.ReplaceAll(surveyScript, "\r", ""), mark, &answer, maxAnswer, quickLimit)
	seen := parse(answer.String(), mark, env.Clock.Now().UTC())
	if len(seen.Processes) == 0 {
		return nil, cmp.Or(err, errors.New("its shell showed no process"))
	}
	site.Agents, site.Contained = env.Options.Agents, true
	return detect.NewJudge(seen.Snapshot, source{s, seen.contexts}, site), nil
}

type source struct {
	shell    *Shell
	contexts map[int]detect.Context
}

func (s source) Context(p *incident.Process) detect.Context { return s.contexts[p.PID] }

func (s source) FS(*incident.Process) fs.FS { return s.shell.FS() }

func (s source) Open(p *incident.Process, name string) (io.ReadCloser, error) {
	data, err := s.shell.head(fmt.Sprintf("/proc/%d/%s", p.PID, name), maxSniffed)
	return io.NopCloser(data), err
}

// Secrets has the redactor learn those in every environment and command line, and returns them.
func Secrets(env *steps.Env, j *detect.Judge, container string) (found []secrets.Found) {
	for _, p := range j.Processes {
		of := fmt.Sprintf(" of pid %d in the container %s", p.PID, container)
		found = slices.Concat(found, secrets.FromEnviron(j.Context(p).Environ, "the environment"+of), secrets.FromArgs(p.Args, "the command line"+of))
	}
	for _, f := range found {
		env.Learn(f.Value, f.More...)
	}
	return found
}

// Main returns the workload that stands for a container: its agent, else its first process.
func Main(j *detect.Judge, workloads []*detect.Workload) *detect.Workload {
	if i := slices.IndexFunc(workloads, func(w *detect.Workload) bool { return w.Agent != "" }); i >= 0 {
		return workloads[i]
	}
	return &detect.Workload{Root: j.Processes[0]}
}
