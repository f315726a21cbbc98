package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"firebreak/internal/app"
	"firebreak/internal/config"
	"firebreak/internal/drill"
	"firebreak/internal/incident"
	"firebreak/internal/strictyaml"
)

func (c *cli) drillCommand() *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use:   "drill [SCENARIO]",
		Short: "Rehearse on a harmless intruder, in a throwaway range",
		Long: "Rehearse on a harmless intruder, in a throwaway range. It needs no root, and touches nothing but its case.\n" +
			"With --yes it plays the model answer. It exits 0 when the objectives are met, else 3.",
		Example: `  firebreak drill
  firebreak drill --headless --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.do(func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0 && args[0] != drill.Scenario:
				return errors.New(strictyaml.Unknown("scenario", args[0], []string{drill.Scenario}))
			case list && c.out.json:
				c.out.object("scenario", map[string]any{"name": drill.Scenario, "description": drill.Story})
			case list:
				c.out.printf("%s  %s", drill.Scenario, drill.Story)
			case drill.Inside():
				return c.playDrill(cmd.Context())
			default:
				return c.launchDrill(cmd.Context())
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the scenarios")
	cmd.Flags().StringVar(&c.flags.caseDir, "case", "", "make the case in `DIR`, which is new or empty")
	return cmd
}

// launchDrill runs this same command again inside a range, where the user's config and variables are out of reach.
func (c *cli) launchDrill(ctx context.Context) error {
	dir := c.flags.caseDir
	if dir == "" {
		settings, err := config.Load(c.flags.config, config.Default())
		if err = errors.Join(err, settings.ReadEnvironment()); err != nil {
			return err
		}
		if dir, err = settings.CasesDir(); err != nil {
			return incident.WithHint(err, "name a folder for the case with --case")
		}
		dir = filepath.Join(dir, "drill-"+app.NewID())
	}
	args := []string{"drill", "--output", c.flags.output}
	for flag, set := range map[string]bool{"--headless": c.flags.headless, "--yes": c.flags.yes} {
		if set {
			args = append(args, flag)
		}
	}
	exit, err := drill.Launch(ctx, dir, args, os.Stdin, os.Stdout, os.Stderr)
	if err == nil {
		c.summary, c.out.delegated = &incident.Summary{Exit: exit}, true
	}
	return err
}

func (c *cli) playDrill(ctx context.Context) error {
	r, err := drill.Begin(ctx)
	if err != nil {
		return err
	}
	req, err := r.Request(c.flags.caseDir, c.flags.yes)
	if err != nil {
		return err
	}
	session, err := app.Start(ctx, req)
	if err != nil {
		return err
	}
	var objectives []drill.Objective
	c.present(ctx, session, true, func(ctx context.Context, responder incident.Responder) (summary incident.Summary) {
		summary, objectives = r.Score(session.Run(ctx, responder))
		return summary
	})
	c.out.objectives = objectives
	return nil
}
