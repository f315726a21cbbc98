package contain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/internal/podhelper"
	"firebreak/providers/kube"
	"firebreak/steps"
	"firebreak/steps/internal/look"
	"firebreak/steps/internal/podlook"
)

// PodCapture stores, through exec, what would vanish with a pod.
var PodCapture = steps.Definition{
	Name:     "pod-capture",
	Title:    "Capture the pod's evidence",
	Why:      "The intruder's executables, the agent's state and the logs are all deleted with the pod.",
	For:      steps.ForPods,
	Requires: []steps.Ability{steps.Kubernetes},
	Permissions: []kube.Permission{
		{Verb: "get", Resource: "pods"}, {Verb: "create", Resource: "pods/exec"}, {Verb: "get", Resource: "pods/log"},
	},
	New: func() any { return &podCaptureStep{MaxMiB: 256, MaxProcesses: 16} },
}

// podCaptureLimit is for all that is taken from one container.
const podCaptureLimit = 10 * time.Minute

type podCaptureStep struct {
	MaxMiB       int64 `yaml:"max_mib" help:"How much of any one executable, log or item of agent state is kept."`
	MaxProcesses int   `yaml:"max_processes" help:"How many of a container's processes are captured in full, suspects first. All are listed."`
}

func (s *podCaptureStep) Observe(ctx context.Context, env *steps.Env) (_ string, failures error) {
	if env.Options.DryRun {
		return "a dry run captures nothing", nil
	}
	failures = keepExposed(env)
	captured := 0
	var unseen error
	for _, t := range podlook.Targets(env) {
		if env.Case.Level(t.ID) != incident.Confirmed || podhelper.Captured(env.Case, t) {
			continue
		}
		switch err := s.pod(ctx, env, t); {
		case err == nil:
			captured++
		case !kube.Gone(err):
			unseen = errors.Join(unseen, fmt.Errorf("cannot capture %s: %w", t.Label(), err))
		}
	}
	if !errors.Is(unseen, kube.ErrUnreachable) {
		unseen = incident.WithHint(unseen, "resume with --approve pod-inspect or --approve pod-block, which capture with firebreak's own binary")
	}
	if failures = errors.Join(unseen, failures); captured == 0 && failures == nil {
		return "no pod is left to capture", nil
	}
	return incident.Count(captured, "pod") + " captured through exec", failures
}

func (s *podCaptureStep) pod(ctx context.Context, env *steps.Env, t incident.Target) (failures error) {
	pod, err := env.Kube.Pod(ctx, kube.RefOf(t))
	if err != nil {
		return err
	}
	for _, c := range pod.Containers {
		job := podCapturing{podCaptureStep: s, env: env, target: t, container: c, whole: map[string]bool{}}
		if !c.Running {
			env.Gap(job.source("the files"), errors.New("the container is not running"))
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, podCaptureLimit)
		job.shell = podlook.NewShell(bounded, env.Kube, pod.Ref, c.Name)
		if err := job.run(); err != nil {
			failures = errors.Join(failures, fmt.Errorf("the container %s: %w", c.Name, err))
		}
		cancel()
	}
	return errors.Join(failures, podlook.Logs(ctx, env, t, s.MaxMiB<<20, func(podlook.Log) {}))
}

// A podCapturing is the capture of one container.
type podCapturing struct {
	*podCaptureStep
	env       *steps.Env
	target    incident.Target
	container kube.Container
	shell     *podlook.Shell
	// whole holds the sources that have been copied to their end.
	whole map[string]bool
}

func (c podCapturing) name(what string) string {
	return fmt.Sprintf("%s-%s-%s", c.target.Name, c.container.Name, what)
}

func (c podCapturing) source(what string) string {
	return fmt.Sprintf("%s in the container %s (%.12s) of %s", what, c.container.Name, c.container.ID, c.target.Label())
}

func (c podCapturing) run() error {
	j, err := c.shell.Look(c.env, detect.Site{})
	if err != nil {
		return err
	}
	podlook.Secrets(c.env, j, c.container.Name)
	for _, g := range j.Gaps {
		c.env.Gap(c.source(g.Source), errors.New(g.Cause))
	}
	_, err = c.env.Artifact(c.name("tree.txt"), c.source("/proc"), func(w io.Writer) error { return look.WriteTree(w, c.env, j, j.Processes) })
	workloads, _ := j.Survey(nil, false)
	// The state first: it is the one thing that the image cannot give back.
	main := j.Target(podlook.Main(j, workloads))
	main.ID = c.target.ID
	err = errors.Join(err, c.state(main))
	for _, p := range c.choose(j, workloads) {
		err = errors.Join(err, c.process(p))
	}
	return err
}

func (c podCapturing) choose(j *detect.Judge, workloads []*detect.Workload) []*incident.Process {
	rank := map[int]int{}
	for _, w := range workloads {
		for _, f := range w.Findings {
			rank[f.PID] = max(rank[f.PID], f.Level.Rank()+1)
		}
	}
	processes := slices.Clone(j.Processes)
	slices.SortStableFunc(processes, func(a, b *incident.Process) int { return rank[b.PID] - rank[a.PID] })
	if len(processes) > c.MaxProcesses {
		c.env.Report(incident.Note{Text: c.source(fmt.Sprintf("%d of the %d processes", c.MaxProcesses, len(processes))) + " were captured in full"})
		processes = processes[:max(c.MaxProcesses, 0)]
	}
	return processes
}

func (c podCapturing) process(p *incident.Process) error {
	for _, entry := range []string{"cmdline", "environ", "maps", "exe"} {
		file := fmt.Sprintf("/proc/%d/%s", p.PID, entry)
		name, source := c.name(fmt.Sprintf("%d-%s", p.PID, entry)), c.source(file)
		if entry == "exe" {
			name += "-" + p.Program()
			// Most of a tree runs the same few programs. A deleted one may differ under the same name.
			if !p.Deleted {
				source = c.source("the executable " + p.Exe)
			}
		}
		switch err := c.original(name, source, file, entry == "exe" && !p.Deleted); {
		case errors.Is(err, podlook.ErrTooLong):
			// Failing here would let a large file keep its pod from being deleted.
			c.env.Gap(source, fmt.Errorf("only its first %d MiB were kept", c.MaxMiB))
		case errors.Is(err, fs.ErrPermission):
			return fmt.Errorf("%s is another user's: %w", p.Label(), err)
		case err != nil && errors.Is(c.shell.Copy(io.Discard, fmt.Sprintf("/proc/%d/exe", p.PID), 0), fs.ErrNotExist):
			c.env.Report(incident.Note{Text: c.source(p.Label()) + " ended before it was captured whole"})
			return nil
		case err != nil:
			return err
		}
	}
	return nil
}

// original copies one file. With once, a copy that is known to be whole is not made again.
func (c podCapturing) original(name, source, file string, once bool) error {
	if once && c.whole[source] {
		return nil
	}
	_, err := c.env.Original(name, source, func(w io.Writer) error { return c.shell.Copy(w, file, c.MaxMiB<<20) })
	c.whole[source] = err == nil
	return err
}
