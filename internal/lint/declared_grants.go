package lint

import (
	"slices"

	"github.com/snowship/snowship/internal/sqltext/objects"
)

// DeclaredGrant is one privilege that the scripts give, and do not take back. A role is granted as USAGE on it.
type DeclaredGrant struct {
	Privilege   string // or ALL
	On, Grantee objects.Object
	Future      string // the kind in ON FUTURE; On is then their schema or database
	GrantOption bool
	Origin      Origin
}

// given is a grant between two lives, so that it follows their renames and ends with either.
type given struct {
	privilege, future string
	on, grantee       *life
	grantOption       bool
	by                *event
}

// lifeOf takes an object that the project never defined to exist all the same.
func (l *ledger) lifeOf(object objects.Object) *life {
	if l.alive[object.Key()] == nil {
		l.place(object, l.newLife(nil))
	}
	return l.alive[object.Key()]
}

func (l *ledger) followGrant(e *event) {
	if e.Grant.Grantee.Name == "" {
		return
	}
	grantee, future := l.lifeOf(e.Grant.Grantee), ""
	if e.Grant.Future {
		future = e.Grant.Each
	}
	for _, on := range l.reachedBy(e) {
		for _, privilege := range e.Grant.Privileges {
			g := &given{privilege: privilege, future: future, on: on, grantee: grantee, grantOption: e.Has("WITH", "GRANT", "OPTION"), by: e}
			switch {
			case e.Verb == objects.Revokes:
				l.revoke(g, e.Tokens[1].Is("GRANT"))
			case privilege == "OWNERSHIP" && future == "":
				l.transfer(g)
			case !e.Guarded && (e.Grant.Each == "" || on.accepts(privilege)):
				l.given = append(l.given, g)
			}
		}
	}
}

func (l *ledger) reachedBy(e *event) (reached []*life) {
	if e.Grant.Each == "" || e.Grant.Future {
		for _, object := range append([]objects.Object{e.Target.Object}, e.Grant.MoreRoles...) {
			reached = append(reached, l.lifeOf(object))
		}
		return reached
	}
	for _, each := range l.lives {
		// A grant on all tables is sure to reach plain tables alone, but a revoke may reach further.
		isKind := each.object.Kind == e.Grant.Each || e.Verb == objects.Revokes && objects.Family(each.object.Kind) == e.Grant.Each
		if isKind && l.alive[each.object.Key()] == each && holds(e.key, each.object) {
			reached = append(reached, each)
		}
	}
	return reached
}

// accepts reports whether a bulk grant gives the object a privilege: USAGE is for external stages, and the rest for internal ones.
func (l *life) accepts(privilege string) bool {
	return l.object.Kind != "STAGE" || privilege == "ALL" || l.definition != nil && l.definition.Has("URL") == (privilege == "USAGE")
}

func (l *ledger) revoke(revoked *given, optionOnly bool) {
	l.given = slices.DeleteFunc(l.given, func(g *given) bool {
		matches := g.on == revoked.on && g.grantee == revoked.grantee && g.future == revoked.future && g.overlaps(revoked.privilege)
		g.grantOption = g.grantOption && !matches
		return matches && !optionOnly
	})
}

func (g *given) overlaps(privilege string) bool {
	return g.privilege == privilege || privilege == "ALL" || g.privilege == "ALL"
}

func (l *ledger) overruleGrants(e *event, ranBefore func(*event) bool) {
	reached := l.reachedBy(e)
	l.given = slices.DeleteFunc(l.given, func(g *given) bool {
		return ranBefore(g.by) && slices.Contains(reached, g.on) && (g.future != "") == e.Grant.Future && (e.Verb == objects.Grants ||
			g.grantee.object == e.Grant.Grantee && !e.Tokens[1].Is("GRANT") && slices.ContainsFunc(e.Grant.Privileges, g.overlaps))
	})
}

func (l *ledger) transfer(g *given) {
	known, owner := l.entry(g.on), g.grantee.object
	known.owner, known.ownerUnknown = owner.Name, g.by.Guarded || owner.Kind != "ROLE" || owner.IsComputed()
	known.steps = append(known.steps, g.by)
	l.entry(g.grantee).users = append(l.entry(g.grantee).users, g.by)
	if g.by.Has("REVOKE", "CURRENT", "GRANTS") {
		l.given = slices.DeleteFunc(l.given, func(other *given) bool { return other.on == g.on && other.future == "" })
	}
}

// grants returns each right once, with the last statement that gives it.
func (l *ledger) grants() (grants []DeclaredGrant) {
	index := map[DeclaredGrant]int{}
	for _, g := range l.given {
		if !l.isSure(g.on) || !l.isSure(g.grantee) {
			continue
		}
		right := DeclaredGrant{Privilege: g.privilege, On: g.on.object, Grantee: g.grantee.object, Future: g.future}
		i, seen := index[right]
		if !seen {
			i, index[right], grants = len(grants), len(grants), append(grants, right)
		}
		grants[i].Origin, grants[i].GrantOption = g.by.origin(), grants[i].GrantOption || g.grantOption
	}
	return grants
}
