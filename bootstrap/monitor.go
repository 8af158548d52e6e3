package bootstrap

import (
	"slices"

	"github.com/snowship/snowship/internal/sqltext"
	"github.com/snowship/snowship/phases"
)

// resourceMonitor limits the credits of one warehouse.
type resourceMonitor struct {
	Name, Warehouse string
	Credits         int
	// OwnedByDeployRole is false for the warehouse that deploys run in, which is ACCOUNTADMIN's.
	OwnedByDeployRole bool

	environment string
	at          phases.Position
}

func (a *account) addMonitors(n *names, e *environment) {
	for _, setting := range n.project.Bootstrap.ResourceMonitors {
		if !slices.Contains(setting.Environments, e.Name) {
			continue
		}
		warehouse := n.parse(setting.Warehouse, 1)
		m := &resourceMonitor{
			Name: sqltext.Name{warehouse[0] + "_MONITOR"}.String(), Warehouse: warehouse.String(), Credits: setting.MonthlyCredits,
			environment: e.Name, at: setting.Warehouse.Position,
		}
		m.OwnedByDeployRole = m.Warehouse != e.Deploy.Warehouse && m.Warehouse != a.Plan.Warehouse
		for _, other := range a.monitors {
			switch {
			case other.Warehouse != m.Warehouse:
			case other.at != m.at:
				n.fail(m.at, "%s already has a resource monitor (line %d), and can have only one; remove one, or limit each with `environments`",
					m.Warehouse, other.at.Line)
			case m.OwnedByDeployRole || other.OwnedByDeployRole:
				n.fail(m.at, "%s and %s would both own the warehouse %s; put {{ environment }} in its name, or list its owner under `environments`",
					other.environment, e.Name, m.Warehouse)
			}
		}
		a.monitors, e.Monitors = append(a.monitors, m), append(e.Monitors, m)
	}
}
