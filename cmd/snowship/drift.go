package main

import (
	"github.com/spf13/cobra"

	"github.com/snowship/snowship/internal/app"
)

func newDriftCommand(a *app.App) *cobra.Command {
	command := &cobra.Command{
		Use:   "drift",
		Short: "Find deployed objects, grants and files that are gone, and tasks that were altered",
		Long: "Find deployed objects, grants and files that are gone, and tasks whose state, schedule or owner was altered.\n" +
			"It says how to restore them, and exits with 1 if there are any. It writes nothing, and needs no secret.",
		Example: `  snowship drift --env prod
  snowship drift --env dev --sandbox --role SNOWSHIP_MONITOR_ROLE`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return failUnless(a.Drift(command.Context())) },
	}
	addAccountFlags(command, a)
	return command
}
