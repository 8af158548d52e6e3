package main

import (
	"github.com/spf13/cobra"

	"github.com/snowship/snowship/internal/app"
)

func newRunCommand(a *app.App) *cobra.Command {
	command := &cobra.Command{
		Use:   "run SOURCE",
		Short: "Execute a source's task, or any task, and wait for it",
		Long: "Execute the task INGEST_<SOURCE>, or any task by its name, also if it is suspended. It waits for the run,\n" +
			"prints what it loaded from each endpoint, and exits with 1 if it failed.",
		Example: `  snowship run crm --env dev --sandbox
  snowship run ANALYTICS.JOBS.REBUILD_MARTS --env prod`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return failUnless(a.RunTask(command.Context(), args[0]))
		},
	}
	addAccountFlags(command, a)
	return command
}
