package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snowship/snowship/internal/lint"
	"github.com/snowship/snowship/internal/sqltext"
	"github.com/snowship/snowship/internal/sqltext/objects"
)

// taskDrift is a task as it is, and as it should be.
type taskDrift struct {
	is, should *Task
	declared   *lint.Declared
}

func (in *inspection) checkTasks() {
	var drifted []taskDrift
	listed := graph{}
	for _, object := range in.Objects {
		if object.Kind != "TASK" || in.look(object.Object).verdict != present {
			continue
		}
		for _, r := range in.ask(in.showFor(object.Object)).rows {
			if name := taskName(r); listed[name] == nil {
				listed[name] = taskIn(r)
			}
		}
		is := listed[object.Object]
		if should, differences := in.compareTask(is, object); len(differences) > 0 {
			for _, difference := range differences {
				in.report(Differs, object.Kind, object.FullName(), difference, object.Definition)
			}
			drifted = append(drifted, taskDrift{is, should, object})
		}
	}
	in.plan.mendTasks(listed, drifted)
}

func (in *inspection) compareTask(is *Task, declared *lint.Declared) (should *Task, differences []string) {
	should = new(*is)
	if started := declared.Task.Started; started != nil && *started != is.Started {
		should.Started = *started
		difference := fmt.Sprintf("it is %s, not %s", is.State(), should.State())
		if is.wasSuspendedByErrors() {
			difference += "; it failed too often, so see `snowship status` first"
		}
		differences = append(differences, difference)
	}
	if schedule := declared.Task.Schedule; schedule != nil && !isSameSchedule(*schedule, is.Schedule) {
		should.Schedule = *schedule
		differences = append(differences, fmt.Sprintf("its schedule is %s, not %s", cmp.Or(is.Schedule, "none"), cmp.Or(*schedule, "none")))
	}
	if owner := cmp.Or(declared.Owner, in.Role); !declared.OwnerUnknown && owner != "" && owner != is.Owner {
		should.Owner = owner
		differences = append(differences, fmt.Sprintf("its owner is %s, not %s", is.Owner, owner))
	}
	return should, differences
}

// mendTasks runs the scripts again where that is enough. Otherwise it alters the task's graph in place.
func (p *restoration) mendTasks(listed graph, drifted []taskDrift) {
	wanted := map[objects.Object]*Task{}
	var roots []*Task
	for _, d := range drifted {
		if d.is.Owner == d.should.Owner && !slices.ContainsFunc(d.declared.Steps, func(step lint.Origin) bool {
			return !p.mayRunAgain(step.Script) || step.Verb == objects.CreatesIfMissing && d.is.Schedule != d.should.Schedule
		}) {
			p.runAgain(d.declared.Steps...)
			continue
		}
		if wanted[d.is.Object] = d.should; !slices.Contains(roots, listed.root(d.is)) {
			roots = append(roots, listed.root(d.is))
		}
	}
	for _, root := range roots {
		p.first = append(p.first, alterGraph(listed.from(root), wanted)...)
	}
}

// alterGraph writes the statements that bring a graph, whose root comes first, to what is wanted of some of its tasks.
func alterGraph(tasks []*Task, wanted map[objects.Object]*Task) (remedies []Remedy) {
	should := func(task *Task) *Task { return cmp.Or(wanted[task.Object], task) }
	handsOver := slices.ContainsFunc(tasks, func(task *Task) bool { return task.Owner != should(task).Owner })
	alter := func(task *Task, action string) {
		remedies = append(remedies, Remedy{SQL: "ALTER " + task.String() + " " + action, Role: task.Owner})
	}
	isRunning := map[*Task]bool{}
	for i, task := range tasks {
		if isRunning[task] = task.Started; task.Started && (i == 0 || handsOver || !should(task).Started) {
			alter(task, "SUSPEND")
			isRunning[task] = false
		}
	}
	for _, task := range tasks {
		switch schedule := should(task).Schedule; {
		case schedule == task.Schedule:
		case schedule == "":
			alter(task, "UNSET SCHEDULE")
		default:
			alter(task, "SET SCHEDULE = "+sqltext.QuoteString(schedule))
		}
	}
	for _, task := range tasks {
		if handsOver {
			remedies = append(remedies, handOver(task.Object, should(task).Owner))
		}
	}
	for _, task := range tasks {
		for _, predecessor := range task.predecessors {
			if handsOver { // which cuts a task's links
				alter(should(task), "ADD AFTER "+predecessor.FullName())
			}
		}
		if handsOver && task.finalizes.Name != "" {
			alter(should(task), "SET FINALIZE = "+task.finalizes.FullName())
		}
	}
	for _, task := range slices.Backward(tasks) {
		if should(task).Started && !isRunning[task] {
			alter(should(task), "RESUME")
		}
	}
	return remedies
}
