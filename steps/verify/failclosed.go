package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/internal/pyenv"
	"firebreak/providers/program"
	"firebreak/steps"
)

// FailClosed checks that the code tool refuses to run code without Docker.
var FailClosed = steps.Definition{
	Name:  "fail-closed",
	Title: "Check that the code tool fails closed",
	Why: "A version number does not show what the deployed code does. This hands the tool a harmless marker in a sandbox " +
		"with no Docker and no network, and passes only if it refuses. Naming --python is approval to run that interpreter.",
	Requires: []steps.Ability{steps.Sandbox},
	New:      func() any { return &failClosed{Timeout: 2 * time.Minute} },
}

type failClosed struct {
	Timeout time.Duration `yaml:"timeout" help:"How long the probe may take, its imports included."`
	Tool    string        `yaml:"tool" help:"Your own code tool, as module:Class, to probe in place of the stock one. It may be imported from --project."`
	User    string        `yaml:"user" help:"Who runs the probe, by name or uid. The default is the workload's user, else the environment's owner, else nobody."`
}

var toolName = regexp.MustCompile(`^[\pL_][\pL\pN_.]*:[\pL_][\pL\pN_]*$`)

func (f *failClosed) Validate() error {
	if f.Timeout <= 0 {
		return errors.New("timeout must be above zero")
	}
	if f.Tool != "" && !toolName.MatchString(f.Tool) {
		return fmt.Errorf("tool must be module:Class, such as tools.sandbox:CodeTool, not %q", f.Tool)
	}
	return nil
}

func (f *failClosed) Check(ctx context.Context, env *steps.Env) incident.Check {
	if env.Options.Python == "" {
		return unapproved(ctx, env)
	}
	if env.Programs == nil {
		return undecided("a dry run starts no program, so the probe was not run", "run it again without --dry-run")
	}
	users, err := f.users(ctx, env)
	if err != nil {
		return undecided(err.Error(), incident.Hint(err))
	}
	var t trial
	var passedOver []string
	for _, user := range users.inOrder {
		if t.denied() && user.uid == 0 && !users.rootOwned {
			break // locking a folder must not be a way to get code run as root
		}
		if why := t.unfit(); why != "" {
			passedOver = append(passedOver, why)
		}
		if t = f.try(ctx, env, user); t.unfit() == "" {
			break
		}
	}
	check := f.judge(ctx, env, t)
	if t.err == nil {
		check.Detail += "; probed as " + t.user.String()
	}
	if len(passedOver) > 0 {
		check.Detail += ", since " + strings.Join(passedOver, " and ")
	}
	if t.unstored != nil {
		check.Detail += "; its output could not be stored: " + t.unstored.Error()
	}
	return check
}

func undecided(detail, fix string) incident.Check {
	return incident.Check{Status: incident.Unknown, Detail: detail, Fix: fix}
}

var shellSafe = regexp.MustCompile(`^[\w./+-]+$`)

// unapproved is the answer while no interpreter has been named.
func unapproved(ctx context.Context, env *steps.Env) incident.Check {
	if env.Case.Verdict() == incident.VerdictCompromised {
		return undecided("the probe waits for the rebuilt target, since importing from the compromised install would run its code",
			"rebuild the environment, then pass --python PATH with its interpreter")
	}
	python := "PATH"
	for _, s := range subjects(ctx, env) {
		// The path is the workload's word, and the responder will paste it.
		if s.target != nil && !s.target.OwnRoot && shellSafe.MatchString(s.Python) {
			python = s.Python
			break
		}
	}
	return undecided("the probe runs the workload's interpreter, and none was named", "approve it by passing --python "+python)
}

// try runs the probe once, and stores what it printed.
func (f *failClosed) try(ctx context.Context, env *steps.Env, user account) trial {
	probe := pyenv.NewProbe(f.Tool, env.Options.Project)
	t := trial{user: user}
	t.result, t.err = env.Programs.Run(ctx, program.Command{
		Args:    append([]string{env.Options.Python}, probe.Args...),
		Env:     f.environment(env.Options.Python, user),
		Stdin:   probe.Stdin,
		Timeout: f.Timeout,
		Sandbox: &program.Sandbox{UID: user.uid, GID: user.gid},
	})
	if t.err != nil {
		return t
	}
	t.reply = probe.Reply(t.result.Stdout, t.result.Stderr)
	_, t.unstored = env.Artifact("fail-closed-probe.txt", env.Options.Python, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "run as: %s\nexit: %d\ntimed out: %t\n\n--- stdout\n%s\n--- stderr\n%s",
			user, t.result.Exit, t.result.TimedOut, t.result.Stdout, t.result.Stderr)
		return err
	})
	return t
}

func (f *failClosed) environment(python string, user account) []string {
	search := "/nonexistent"
	if f.Tool != "" {
		// A wrapper that falls back on python3 or sh would pass for want of them.
		search = path.Dir(python) + ":/usr/local/bin:/usr/bin:/bin"
	}
	env := []string{
		"PATH=" + search, "LANG=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1", "DOCKER_HOST=unix:///nonexistent/docker.sock",
		"CREWAI_DISABLE_TELEMETRY=true", "OTEL_SDK_DISABLED=true", "AWS_EC2_METADATA_DISABLED=true",
	}
	if user.home != "" {
		env = append(env, "PYTHONUSERBASE="+path.Join(user.home, ".local"))
	}
	return env
}
