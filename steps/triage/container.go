package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"firebreak/internal/detect"
	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
)

// Container pins the named containers, and stores what Docker knows of them.
var Container = steps.Definition{
	Name:  "container",
	Title: "Find the containers and their secrets",
	Why: "A container's name can pass to another at any moment, so each is pinned by its id. " +
		"Its environment says which secrets an intruder in it could read.",
	Triage:   true,
	Local:    true,
	For:      steps.ForContainers,
	Requires: []steps.Ability{steps.Docker},
	New:      func() any { return &containerStep{} },
}

type containerStep struct{}

func (*containerStep) Observe(ctx context.Context, env *steps.Env) (string, error) {
	daemon, err := env.Docker.Daemon(ctx)
	if err != nil {
		return "", err
	}
	found, err := containerResolve(ctx, env)
	// Every secret is learnt before any collected text is written.
	exposed := make([]exposure, len(found))
	for i, c := range found {
		exposed[i] = exposure{target: containerTarget(ctx, env, daemon, c), suspect: true, found: dockerlook.Secrets(env, c)}
	}
	var states []string
	for i, c := range found {
		t := exposed[i].target
		env.Report(t)
		if env.Options.AssumeCompromised {
			env.Report(incident.Finding{ID: detect.RuleAssumed + "-" + t.ID, Rule: detect.RuleAssumed, Level: incident.Confirmed, Target: t.ID,
				Title: "the responder says that " + t.Label() + " is compromised"})
		}
		if len(c.Reaches) > 0 {
			env.Report(incident.Finding{ID: "reach-" + t.ID, Rule: "container-reaches-host", Level: incident.Info, Target: t.ID,
				Title:  "an intruder in " + t.Label() + " could have left it",
				Detail: "it was given " + strings.Join(c.Reaches, " and ") + "; triage its host too"})
		}
		err = errors.Join(err, exposed[i].report(env), dockerlook.Describe(env, daemon, c))
		states = append(states, c.Name+" is "+c.Status)
	}
	if len(found) == 0 {
		return "no container is left", err
	}
	return fmt.Sprintf("%s; %s", incident.Some(states, 4), incident.Count(env.Case.Credentials.Len(), "secret")), err
}

// containerResolve goes by the pinned ids, and by name only for what no visit has found.
func containerResolve(ctx context.Context, env *steps.Env) (found []docker.Container, failures error) {
	pinned := env.Case.Targets.Where(dockerlook.Named)
	for _, t := range pinned {
		switch c, err := dockerlook.Find(ctx, env, t); {
		case errors.Is(err, dockerlook.ErrRemoved):
			t.Gone = true
			env.Report(t)
			dockerlook.Note(env, "%s has been removed; any that has its name now is no part of this case", t.Label())
		case err != nil:
			failures = errors.Join(failures, err)
		default:
			found = append(found, c)
		}
	}
	for _, name := range env.Options.Containers {
		if slices.ContainsFunc(pinned, func(t incident.Target) bool {
			return t.Name == strings.TrimPrefix(name, "/") || strings.HasPrefix(t.Container.ID, name)
		}) {
			continue
		}
		switch c, err := containerByName(ctx, env, name); {
		case err != nil:
			failures = errors.Join(failures, err)
		case !slices.ContainsFunc(found, func(o docker.Container) bool { return o.ID == c.ID }):
			found = append(found, c)
		}
	}
	return found, failures
}

func containerByName(ctx context.Context, env *steps.Env, name string) (docker.Container, error) {
	c, err := env.Docker.Inspect(ctx, name)
	switch {
	case errors.Is(err, docker.ErrNotFound):
		return c, incident.WithHint(fmt.Errorf("there is no container %s", name), "docker ps --all lists them; DOCKER_HOST says which daemon is asked")
	case err == nil && env.Case.Visit.Command != env.Case.Case.Command && c.Created.After(env.Case.OpenedAt):
		return c, incident.WithHint(fmt.Errorf("the container %s was made after this case began", name), "open a new case for it")
	}
	return c, err
}
