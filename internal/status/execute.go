package status

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snowship/snowship/internal/lint"
	"github.com/snowship/snowship/internal/sqltext"
	"github.com/snowship/snowship/internal/sqltext/objects"
)

const (
	// patience is how long a run that should follow may take to appear in the history.
	patience = 3 * time.Minute

	firstPoll, slowestPoll = 100 * time.Millisecond, 10 * time.Second
	progressEvery          = 30 * time.Second
)

// Outcome is what one EXECUTE TASK came to.
type Outcome struct {
	OK        bool           `json:"ok"`
	Task      string         `json:"task"`
	RunID     string         `json:"run_id,omitempty"`
	Seconds   float64        `json:"seconds"`
	Runs      []TaskRun      `json:"tasks"` // the root's first
	Endpoints []EndpointLoad `json:"endpoints"`
	Notes     []string       `json:"notes"`
}

// TaskRun is the last attempt of one task of a graph. A task that did not run has no state.
type TaskRun struct {
	Name string `json:"name"`
	Run
	Logs string `json:"logs,omitempty"` // the command
}

// Unwatched is an error after which the task may well go on.
type Unwatched struct {
	Task string
	Err  error
}

func (u Unwatched) Error() string { return u.Err.Error() }
func (u Unwatched) Unwrap() error { return u.Err }

// execution follows one run of a graph.
type execution struct {
	Watch
	session  Session
	progress func(string)
	sleep    func(context.Context, time.Duration) error

	tasks         []*Task         // the root first
	earlier       map[string]bool // the groups that had started before
	wasOverBefore map[string]bool // by query id
	before        map[objects.Object][]Endpoint
	retries       *int

	all  []Run // of the graph, whoever started them
	runs map[objects.Object]Run
}

// Execute runs the task that a word names, with any that follow it, and waits for the end.
func Execute(ctx context.Context, session Session, word string, planned lint.Declaration, watch Watch, progress func(string)) (*Outcome, error) {
	root, listed, err := chooseTask(ctx, session, word, planned, watch)
	if err != nil {
		return nil, err
	}
	x := &execution{Watch: watch, session: session, progress: progress, sleep: sleep, tasks: listed.from(root)}
	return x.execute(ctx)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (x *execution) execute(ctx context.Context) (*Outcome, error) {
	name := x.tasks[0].FullName()
	if err := x.prepare(ctx); err != nil {
		return nil, err
	}
	x.progress("Executing " + name)
	_, err := x.session.Query(ctx, "EXECUTE TASK "+name)
	if isRefusal(err) {
		return nil, fmt.Errorf("cannot execute %s as the role %s: %w", name, x.Role, err)
	}
	if err == nil {
		err = x.await(ctx)
	}
	if err != nil {
		return nil, Unwatched{name, err}
	}
	return x.outcome(ctx), nil
}

// prepare notes what is there already, so that none of it is taken for this run's.
func (x *execution) prepare(ctx context.Context) (err error) {
	x.before, x.earlier, x.wasOverBefore = map[objects.Object][]Endpoint{}, map[string]bool{}, map[string]bool{}
	if err := x.readGraph(ctx); err != nil {
		return err
	}
	for _, run := range x.all {
		// EXECUTE TASK takes the place of a run that is only scheduled.
		x.earlier[run.group] = x.earlier[run.group] || run.State != stateScheduled
		x.wasOverBefore[run.QueryID] = run.IsOver()
	}
	for _, task := range x.tasks {
		if _, read := x.before[controlBeside(task.Object)]; !read && sourceOf(task.Object) != "" {
			if x.before[controlBeside(task.Object)], err = readEndpoints(ctx, x.session, controlBeside(task.Object)); err != nil && !isRefusal(err) {
				return err
			}
		}
	}
	return nil
}

func (x *execution) readGraph(ctx context.Context) error {
	const spare = 20 // rows for each task, which its newest runs fill first
	root := x.tasks[0]
	runs, err := readRuns(ctx, x.session, historyQuery(root.Database,
		"ROOT_TASK_ID => "+sqltext.QuoteString(root.id), "RESULT_LIMIT => "+strconv.Itoa(min(historyLimit, 100+spare*len(x.tasks)))))
	if err == nil {
		x.all = runs
	}
	return err
}

// findOwn picks the first run that EXECUTE TASK has brought since the start. It is picked anew each time,
// since another EXECUTE TASK replaces a run that is still waiting.
func (x *execution) findOwn() {
	x.runs = map[objects.Object]Run{}
	i := slices.IndexFunc(x.all, func(run Run) bool {
		return run.task == x.tasks[0].Object && run.Manual && !x.earlier[run.group]
	})
	for _, run := range x.all {
		if i >= 0 && run.group == x.all[i].group && run.Attempt >= x.runs[run.task].Attempt {
			x.runs[run.task] = run
		}
	}
}

func (x *execution) await(ctx context.Context) error {
	var (
		waited, silent, told time.Duration
		last                 string
	)
	for {
		if err := x.readGraph(ctx); err != nil {
			return err
		}
		x.findOwn()
		doing, isActive := x.activity()
		if !isActive {
			var err error
			if doing, err = x.awaited(ctx); doing == "" || err != nil {
				return err
			}
		}
		switch {
		case doing != last:
			silent = 0
			fallthrough
		case waited-told >= progressEvery:
			x.progress(fmt.Sprintf("%6s  %s", waited.Round(time.Second), doing))
			last, told = doing, waited
		}
		if !isActive && silent > patience {
			if x.hasFailed() {
				return nil
			}
			return fmt.Errorf("gave up %s after %s", doing, patience)
		}
		pause := min(max(firstPoll, waited/4), slowestPoll)
		if err := x.sleep(ctx, pause); err != nil {
			return err
		}
		waited, silent = waited+pause, silent+pause
	}
}

// activity says what the history shows to be under way.
func (x *execution) activity() (doing string, isActive bool) {
	var parts []string
	for _, task := range x.tasks {
		if run, found := x.runs[task.Object]; found && !run.IsOver() {
			part := quoted(task.Name) + " is " + strings.ToLower(run.State)
			if run.Attempt > 1 {
				part += fmt.Sprintf(", attempt %d", run.Attempt)
			}
			parts = append(parts, part)
		}
	}
	own, found := x.runs[x.tasks[0].Object]
	if (!found || own.State == stateScheduled) && slices.ContainsFunc(x.all, func(run Run) bool { return run.State == stateExecuting }) {
		return "waiting for an earlier run, which is still executing", true
	}
	return strings.Join(parts, "; "), len(parts) > 0
}

// awaited says what has yet to appear in the history, or "" once the graph is done.
func (x *execution) awaited(ctx context.Context) (string, error) {
	for _, task := range x.tasks {
		run, found := x.runs[task.Object]
		if !found && x.shouldRun(task) {
			return "waiting for " + quoted(task.Name) + " to appear in the task history", nil
		}
		if run.State != stateFailed {
			continue
		}
		if retries, err := x.retriesAllowed(ctx); err != nil || run.Attempt <= retries {
			return "waiting for Snowflake to retry " + quoted(task.Name), err
		}
	}
	return "", nil
}

// shouldRun reports whether a task is next, now that nothing else is under way.
func (x *execution) shouldRun(task *Task) bool {
	root := x.tasks[0]
	switch {
	case task == root:
		return true
	case !task.Started:
		return false
	case task.finalizes.Name != "":
		return slices.Contains([]string{stateSucceeded, stateFailed}, x.runs[root.Object].State)
	}
	resumed := slices.DeleteFunc(slices.Clone(x.tasks), func(other *Task) bool {
		return !slices.Contains(task.predecessors, other.Object) || !other.Started && other != root
	})
	return len(resumed) > 0 && !slices.ContainsFunc(resumed, func(other *Task) bool { return x.runs[other.Object].State != stateSucceeded })
}

func (x *execution) retriesAllowed(ctx context.Context) (int, error) {
	if x.retries == nil {
		rows, err := x.session.Query(ctx, "SHOW PARAMETERS LIKE 'TASK_AUTO_RETRY_ATTEMPTS' IN TASK "+x.tasks[0].FullName())
		if err != nil && !isRefusal(err) {
			return 0, err
		}
		if x.retries = new(0); len(rows) > 0 {
			*x.retries, _ = strconv.Atoi(rows[0]["VALUE"])
		}
	}
	return *x.retries, nil
}

func (x *execution) hasFailed() bool {
	return slices.ContainsFunc(x.tasks, func(task *Task) bool {
		run, found := x.runs[task.Object]
		return found && run.Failed()
	})
}

func (x *execution) outcome(ctx context.Context) *Outcome {
	root := x.runs[x.tasks[0].Object]
	o := &Outcome{OK: !x.hasFailed(), Task: x.tasks[0].FullName(), Endpoints: []EndpointLoad{}, Notes: []string{}}
	for _, task := range x.tasks {
		run, ran := x.runs[task.Object]
		if ran && sourceOf(task.Object) != "" {
			run.RunID = x.addLoads(ctx, o, task, run)
		}
		shown := TaskRun{Name: task.FullName(), Run: run}
		if run.LogsID() != "" {
			shown.Logs = x.Commands.Line("logs", run.LogsID())
		}
		o.Runs = append(o.Runs, shown)
		if start := root.Started; ran && !start.IsZero() {
			o.Seconds = max(o.Seconds, float64(run.Completed.Sub(start).Milliseconds())/1000)
		}
	}
	o.RunID = o.Runs[0].RunID
	return o
}
