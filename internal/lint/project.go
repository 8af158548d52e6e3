package lint

import (
	"github.com/snowship/snowship/deploy"
	"github.com/snowship/snowship/internal/sqltext/objects"
	"github.com/snowship/snowship/phases"
	"github.com/snowship/snowship/templates"
)

// Context is the database and schema of the login, as Snowflake stores names. Either may be empty.
type Context struct{ Database, Schema string }

// Project is what one environment's scripts do to its objects.
type Project struct {
	release *deploy.Release
	login   login
	scripts []*script
	byFile  map[*templates.Script]*script
	events  []*event
	catalog *catalog // as the last script leaves it
}

type script struct {
	*templates.Script
	phase      *deploy.Phase
	order      int
	start      Context
	statements []*statement
	events     []*event
	// names has an entry for each name that the script creates, by Key.
	names map[objects.Object]*creation
}

// creation is how one script treats a name that it creates.
type creation struct {
	first, last *event
	survives    bool // something has the name when the script ends
}

type statement struct {
	templates.Statement
	start   Context
	objects objects.Statement
	events  []*event
}

// repeats reports whether the script may run again, after every other script has run.
func (s *script) repeats() bool { return s.Kind != phases.Versioned }

// Read follows every script of a release in order, also those of skipped phases.
func Read(release *deploy.Release, start Context) *Project {
	p := &Project{release: release, login: loginOf(release), byFile: map[*templates.Script]*script{}, catalog: newCatalog()}
	var session objects.Session
	for _, phase := range release.Phases {
		for _, rendered := range phase.Scripts {
			// A deploy returns to the login's context, but has no way back to having none.
			if start.Database != "" && session.Database != start.Database {
				session.UseDatabase(start.Database)
			}
			if start.Schema != "" {
				session.Schema = start.Schema
			}
			s := &script{Script: rendered, phase: phase, order: len(p.scripts), names: map[objects.Object]*creation{}}
			s.start = Context{session.Database, session.Schema}
			p.scripts, p.byFile[rendered] = append(p.scripts, s), s
			p.follow(s, &session)
		}
	}
	p.catalog.endProject()
	return p
}

func (p *Project) follow(s *script, session *objects.Session) {
	first := len(p.events)
	for _, rendered := range s.Statements {
		if rendered.Command != nil {
			continue
		}
		st := &statement{Statement: rendered, start: Context{session.Database, session.Schema}}
		st.objects = session.Read(rendered.Shown)
		for i := range st.objects.Actions {
			e := &event{Action: &st.objects.Actions[i], script: s, statement: st, order: len(p.events)}
			e.key = e.Target.Key()
			p.events, st.events = append(p.events, e), append(st.events, e)
			p.catalog.apply(e)
			if e.Verb.Defines() {
				s.noteCreation(e.key, e)
			} else if e.Verb == objects.Renames {
				s.noteCreation(e.Other.Key(), e)
			}
		}
		s.statements = append(s.statements, st)
	}
	s.events = p.events[first:]
	for key, created := range s.names {
		created.survives = p.catalog.alive[key] != nil
	}
	p.catalog.endScript()
}

func (s *script) noteCreation(key objects.Object, e *event) {
	if s.names[key] == nil {
		s.names[key] = &creation{first: e}
	}
	s.names[key].last = e
}
