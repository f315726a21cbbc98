package main

import (
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"firebreak/internal/app"
	"firebreak/internal/config"
	"firebreak/internal/incident"
)

func (c *cli) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [PLAYBOOK]",
		Short: "Say what this user may do here, and what each step lacks",
		Example: `  sudo firebreak doctor
  firebreak doctor --aws-profile responder`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.do(func(cmd *cobra.Command, args []string) error {
			book, o, err := c.settings(cmd, args, config.Options{})
			if err == nil {
				c.diagnosed(app.Doctor(cmd.Context(), book, o))
			}
			return err
		}),
	}
	addAWS(cmd.Flags())
	return cmd
}

func (c *cli) diagnosed(checks []incident.Check, ready []app.Readiness) {
	c.summary = &incident.Summary{Verdict: incident.VerdictNone}
	c.heading("THIS USER, HERE")
	for _, check := range checks {
		if !check.Passed() {
			c.summary.Exit = incident.ExitOpen
		}
		if c.out.json {
			c.out.line(incident.Event{Body: check})
		} else {
			c.out.text(incident.Event{Body: check})
		}
	}
	c.heading("\nTHE PLAYBOOK'S STEPS")
	for _, step := range ready {
		switch {
		case c.out.json:
			c.out.object("readiness", map[string]any{"step": step.Step, "lacks": step.Lacks})
		case len(step.Lacks) == 0:
			c.out.printf("  %-10s %s", "ready", step.Step)
		default:
			c.out.printf("  %-10s %s: lacks %s", "NOT ready", step.Step, strings.Join(step.Lacks, ", "))
		}
	}
}

func (c *cli) heading(text string) {
	if !c.out.json {
		c.out.printf(text)
	}
}

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: c.do(func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if c.out.json {
				c.out.object("version", map[string]any{"version": app.Version(), "go": runtime.Version(), "platform": platform, "case_format": incident.Format})
			} else {
				c.out.printf("firebreak %s (%s, %s)", app.Version(), runtime.Version(), platform)
			}
			return nil
		}),
	}
}
