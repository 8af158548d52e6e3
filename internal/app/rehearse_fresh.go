package app

import (
	"context"
	"io"
	"sync"

	"github.com/snowship/snowship/internal/report"
	"github.com/snowship/snowship/phases"
)

// freshPass deploys the working tree to an empty account while the other passes run. It prints nothing.
type freshPass struct {
	cancel   context.CancelFunc
	running  sync.WaitGroup
	outcomes []report.Outcome
	err      error
}

func (r *rehearsal) startFreshPass(ctx context.Context) *freshPass {
	fresh := &freshPass{}
	ctx, fresh.cancel = context.WithCancel(ctx)
	quiet := *r.App
	quiet.Output, quiet.others = report.New(io.Discard, io.Discard), nil
	twin := &rehearsal{App: &quiet, options: r.options, tell: func(outcome report.Outcome) { fresh.outcomes = append(fresh.outcomes, outcome) }}
	var environments []phases.Environment
	for _, release := range r.now {
		environments = append(environments, release.Environment)
	}
	fresh.running.Go(func() {
		// A deploy changes its release, so this pass has its own.
		if twin.now, fresh.err = quiet.renderEach(r.now[0].Project, environments); fresh.err == nil {
			fresh.err = twin.inSandbox(ctx, report.FreshPass)
		}
	})
	return fresh
}

func (f *freshPass) wait() ([]report.Outcome, error) {
	f.running.Wait()
	return f.outcomes, f.err
}

// abandon returns once the sandbox's folder is gone.
func (f *freshPass) abandon() {
	f.cancel()
	f.running.Wait()
}
