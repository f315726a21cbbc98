package triage

import (
	"context"
	"errors"
	"path"
	"strings"

	"firebreak/internal/config"
	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/providers/files"
	"firebreak/steps"
	"firebreak/steps/internal/look"
)

// namedContainers returns the ids that --container has resolved to, and those that --container-id gives.
func namedContainers(env *steps.Env) []string {
	if env.Options.Source() != config.InContainer {
		return env.Options.ContainerIDs
	}
	var ids []string
	for _, t := range env.Case.Targets.Where(func(t incident.Target) bool { return t.Whole }) {
		ids = append(ids, t.Container.ID)
	}
	return ids
}

// wholeContainers returns each named container that this host shows as one workload, and the ids of the rest.
func wholeContainers(env *steps.Env, j *detect.Judge, workloads []*detect.Workload) (wholes []*detect.Workload, unseen []string) {
	for _, id := range namedContainers(env) {
		if w := j.Whole(id, workloads); w != nil {
			wholes = append(wholes, w)
		} else {
			unseen = append(unseen, id)
		}
	}
	return wholes, unseen
}

// reportUnseen keeps a container that this host's kernel does not show from passing for clean.
func reportUnseen(env *steps.Env, id string) {
	c := incident.Container{ID: id}
	t, known := env.Case.Targets.Get(c.TargetID())
	if !known {
		t = incident.Target{ID: c.TargetID(), Name: id[:12], Host: env.Host.Identity().Name, Container: c, Whole: true, Remote: true}
		env.Report(t)
		assumeWhole(env, t)
	}
	env.Gap("the processes of "+t.Label(), errors.New("this host does not show them: it has stopped, runs in a sandbox such as gVisor, or is on another host"))
}

// assumeWhole takes the responder's word for a container that --container-id names.
func assumeWhole(env *steps.Env, t incident.Target) {
	if env.Options.AssumeCompromised && t.Whole && env.Options.Source() == config.OnHost {
		env.Report(incident.Finding{ID: detect.RuleAssumed + "-" + t.ID, Rule: detect.RuleAssumed, Level: incident.Confirmed,
			Title: "the responder says that " + t.Label() + " is compromised", Target: t.ID, PID: t.Root.PID})
	}
}

// podLogDir returns the kubelet's folder for a pod's logs, NAMESPACE_NAME_UID, or "".
func podLogDir(ctx context.Context, env *steps.Env, uid string) string {
	if dirs, _ := glob(ctx, env, files.Place{}, "/var/log/pods", "*_*_"+uid); uid != "" && len(dirs) == 1 {
		return dirs[0]
	}
	return ""
}

// namePod fills in what the node knows of a target's pod without asking the API.
func namePod(ctx context.Context, env *steps.Env, t *incident.Target) {
	if t.Pod.UID == "" {
		return
	}
	if parts := strings.Split(path.Base(podLogDir(ctx, env, t.Pod.UID)), "_"); len(parts) == 3 {
		t.Pod.Namespace, t.Pod.Name = parts[0], parts[1]
	}
}

// runtimeLogs returns the files in which a container's runtime keeps its output.
func runtimeLogs(ctx context.Context, env *steps.Env, t incident.Target) (names []string) {
	id := t.Container.ID
	if id == "" {
		return nil
	}
	if dir := podLogDir(ctx, env, t.Pod.UID); dir != "" {
		// The kubelet's link says which of the pod's containers this one is.
		links, _ := glob(ctx, env, files.Place{}, "/var/log/containers", "*-"+id+".log")
		for _, link := range links {
			if info, _ := env.Files.Stat(ctx, files.Place{Path: link}); path.Dir(path.Dir(info.Link)) == dir {
				return []string{path.Dir(info.Link)}
			}
		}
		return []string{dir}
	}
	dir := "/var/lib/docker/containers/" + id
	if _, err := env.Files.Stat(ctx, files.Place{Path: dir}); err != nil {
		dir = dockerdsFolder(ctx, env, id)
	}
	if dir != "" {
		names, _ = glob(ctx, env, files.Place{}, dir, "*-json.log*")
	}
	return names
}

// dockerdsFolder finds a container's folder under any data root, by the log that dockerd has open.
func dockerdsFolder(ctx context.Context, env *steps.Env, id string) string {
	j, err := look.Now(ctx, env)
	if err != nil {
		return ""
	}
	for _, p := range j.Processes {
		if !j.Genuine(p, "dockerd") {
			continue
		}
		for _, name := range j.Context(p).Open {
			if path.Base(name) == id+"-json.log" {
				return path.Dir(name)
			}
		}
	}
	return ""
}
