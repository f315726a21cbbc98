package eradicate

import (
	"context"
	"fmt"
	"strings"

	"firebreak/internal/incident"
	"firebreak/internal/secrets"
	"firebreak/steps"
)

// Rotate makes a task of each exposed credential that no step has revoked.
var Rotate = steps.Definition{
	Name:  "rotate",
	Title: "Rotate the other secrets",
	Why:   "The intruder could read all that the agent could, and killing it takes none of that back.",
	New:   func() any { return &rotate{} },
}

type rotate struct{}

func (*rotate) Tasks(_ context.Context, env *steps.Env) (tasks []incident.Task, _ error) {
	if len(env.Case.Confirmed()) == 0 {
		return []incident.Task{{ID: "rotate-all", Title: "Rotate every secret that the agent could read",
			Instructions: "No process is confirmed, so its secrets could not be listed. Take them from its environment, " +
				"its .env and credential files, and its cloud role.\nAnswer with what you did."}}, nil
	}
	taken := map[string]bool{}
	for _, c := range env.Case.ExposedCredentials() {
		id := "rotate-" + incident.Slug(env.Redact(c.Name), 48)
		// An id that was once given out stays with its credential.
		if earlier, ok := env.Case.Tasks.Get(id); taken[id] || (ok && earlier.About != c.Fingerprint) {
			id += "-" + c.Fingerprint[:6]
		}
		if taken[id] = true; c.State == incident.Exposed || c.State == incident.Attested {
			tasks = append(tasks, incident.Task{ID: id, About: c.Fingerprint, Title: "Revoke and replace " + c.Name, Instructions: rotateHow(c)})
		}
	}
	return tasks, nil
}

func rotateHow(c incident.Credential) string {
	lines := []string{incident.Visible(fmt.Sprintf("It was found in %s, with fingerprint %s.", incident.Some(c.Sources, 3), c.Fingerprint))}
	for _, extra := range []string{c.KeyID, c.Detail} {
		if extra != "" {
			lines[0] += " (" + incident.Visible(extra) + ")"
		}
	}
	lines = append(lines, secrets.Instructions(secrets.Kind(c.Kind)))
	if c.Kind == string(secrets.AWSKey) && c.Detail == "" {
		lines = append(lines, "Or let firebreak do it: resume this case with --aws, best from a clean machine.")
	}
	return strings.Join(append(lines, "Answer with what you did."), "\n")
}

func (*rotate) Settle(env *steps.Env, task incident.Task, answer incident.Answer) {
	if c, ok := env.Case.Credentials.Get(task.About); ok && c.State == incident.Exposed {
		c.State, c.Detail = incident.Attested, answer.By+": "+answer.Value
		env.Report(c)
	}
}
