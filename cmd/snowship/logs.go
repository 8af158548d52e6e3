package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snowship/snowship/internal/app"
)

func newLogsCommand(a *app.App) *cobra.Command {
	var (
		options app.LogsOptions
		failed  bool
	)
	since := newSpanFlag("7d")
	command := &cobra.Command{
		Use:   "logs {RUN_ID | --failed}",
		Short: "Show what a run logged, or the errors of recent runs",
		Long: "Show what a run logged in the account's event table, or the errors of recent runs. RUN_ID may also be\n" +
			"the id of a task's query. Only the monitor role, and those above it, may read the event table.",
		Example: `  snowship logs 7c0d9a52-41f3-4b7e-9d55-0a6c1f2e8b34 --env dev --sandbox
  snowship logs --failed --since 24h --env prod --role SNOWSHIP_MONITOR_ROLE`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.RunID = strings.TrimPrefix(optionalArgument(args), "run_id=")
			options.Since, options.SinceText = since.length, since.text
			switch {
			case failed == (len(args) > 0), !failed && options.RunID == "":
				return errors.New("give either a RUN_ID or --failed; `run` and `status` print run ids")
			case options.Limit < 1 || options.Limit > mostLogLines:
				return errors.New("--limit takes 1 to 1000000")
			}
			return a.Logs(command.Context(), options)
		},
	}
	command.Flags().BoolVar(&failed, "failed", false, "show the ERROR and FATAL lines of every run")
	command.Flags().Var(since, "since", "how far back to look, such as 90m, 24h or 30d")
	command.Flags().IntVar(&options.Limit, "limit", 1000, "show the newest `N` lines at most")
	addAccountFlags(command, a)
	return command
}

const mostLogLines = 1_000_000
