package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snowship/snowship/deploy"
	"github.com/snowship/snowship/internal/app"
)

const (
	exitFailed      = 1
	exitPending     = 2
	exitInterrupted = 130

	// Only for schemachange's own commands, in schemachange mode.
	exitScriptOrUsage = 2
	exitSnowflake     = 3
)

// silentExit is a status whose cause the command's result has shown.
type silentExit int

func (s silentExit) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func exitStatus(err error, command *cobra.Command, a *app.App) int {
	switch {
	case err == nil:
		return 0
	case !slices.Contains([]string{"deploy", "render", "verify"}, command.Name()) || app.IsNative(a.ProjectDir):
	case is[*deploy.Failure](err), is[usageError](err):
		return exitScriptOrUsage
	case is[app.LoginError](err), is[deploy.ServerError](err):
		return exitSnowflake
	}
	return exitFailed
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// failUnless is for a command whose result shows what is wrong.
func failUnless(ok bool, err error) error {
	if err == nil && !ok {
		return silentExit(exitFailed)
	}
	return err
}
