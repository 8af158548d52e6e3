//go:build cgo

package app

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/deploy"
	"github.com/snowship/snowship/internal/status"
	"github.com/snowship/snowship/internal/testproject"
)

var driftProject = testproject.Files{
	"base/V1__start.sql": `CREATE SCHEMA D.S;
CREATE TABLE draft (N INT); INSERT INTO draft VALUES (1);
CREATE TABLE scrap (N INT); CREATE TEMPORARY TABLE work (N INT);
CREATE ROLE READER;
GRANT SELECT, DELETE ON TABLE draft TO ROLE READER; GRANT SELECT ON TABLE scrap TO ROLE READER;
GRANT USAGE ON DATABASE D TO ROLE RUNNER; GRANT USAGE ON SCHEMA D.S TO ROLE RUNNER; GRANT USAGE ON SCHEMA D.S TO ROLE WATCHER;`,
	"base/V2__tidy.sql": `ALTER TABLE D.S.draft RENAME TO D.S."Orders"; ALTER TABLE D.S."Orders" ADD COLUMN M INT;
DROP TABLE D.S.scrap; REVOKE DELETE ON TABLE D.S."Orders" FROM ROLE READER;`,
	"base/R__access.sql": `GRANT ROLE READER TO ROLE RUNNER; GRANT REFERENCES ON ALL TABLES IN SCHEMA D.S TO ROLE WATCHER;
CREATE STAGE IF NOT EXISTS D.S.FILES; GRANT READ ON STAGE D.S.FILES TO ROLE WATCHER;`,
	"base/R__secret.sql": `CREATE SECRET IF NOT EXISTS D.S.TOKEN TYPE = GENERIC_STRING SECRET_STRING = 'x';`,
	"base/R__use.sql": `CREATE OR ALTER NETWORK RULE D.S.OUT TYPE = HOST_PORT MODE = EGRESS VALUE_LIST = ('example.com');
CREATE EXTERNAL ACCESS INTEGRATION IF NOT EXISTS API ALLOWED_NETWORK_RULES = (D.S.OUT) ENABLED = TRUE;
ALTER EXTERNAL ACCESS INTEGRATION API SET ALLOWED_AUTHENTICATION_SECRETS = (D.S.TOKEN);`,
	"code/a.py": "a = 1",
	"work/V1__graph.sql": `CREATE TASK D.S.ROOT WAREHOUSE = COMPUTE_WH SCHEDULE = '60 MINUTES' AS SELECT 1;
CREATE TASK D.S.CHILD WAREHOUSE = COMPUTE_WH AFTER D.S.ROOT AS SELECT 2;
ALTER TASK D.S.CHILD RESUME; ALTER TASK D.S.ROOT RESUME;`,
	"work/R__cache.sql": `CREATE OR REPLACE TABLE D.S.CACHE (N INT); CREATE OR REPLACE VIEW D.S.V AS SELECT 1 AS ONE;
GRANT SELECT ON TABLE D.S.CACHE TO ROLE READER;`,
	"work/R__load.sql": `-- {{ uploads.code }}
CREATE OR REPLACE PROCEDURE D.S.LOAD(A STRING, B INT DEFAULT 1) RETURNS INT AS 'BEGIN RETURN 1; END';
GRANT USAGE ON PROCEDURE D.S.LOAD(VARCHAR, NUMBER) TO ROLE RUNNER;`,
	"work/R__task.sql": `ALTER TASK IF EXISTS D.S.INGEST_CRM SUSPEND;
CREATE OR ALTER TASK D.S.INGEST_CRM WAREHOUSE = COMPUTE_WH SCHEDULE = 'USING CRON 0 1 * * * UTC' AS CALL D.S.LOAD('crm');
GRANT OWNERSHIP ON TASK D.S.INGEST_CRM TO ROLE RUNNER COPY CURRENT GRANTS;
GRANT MONITOR ON TASK D.S.INGEST_CRM TO ROLE WATCHER;
ALTER TASK D.S.INGEST_CRM RESUME;`,
}

var versionFolder = regexp.MustCompile(`/code/[0-9a-f]+`)

func (o *operated) drift(role string) (drift status.Drift, found []string) {
	o.Helper()
	var ok bool
	_, err := o.as(role, &drift, func(a *App) (err error) {
		ok, err = a.Drift(o.Context())
		return err
	})
	require.NoError(o, err)
	require.Equal(o, len(drift.Findings) == 0, ok)
	for _, f := range drift.Findings {
		found = append(found, strings.TrimSuffix(string(f.Verdict)+" "+versionFolder.ReplaceAllString(f.Name, "")+": "+f.Detail, ": "))
	}
	return drift, found
}

// restore does what drift says, and returns how: as sql, or by the commands' names.
func (o *operated) restore(drift status.Drift) string {
	var means []string
	for _, remedy := range drift.Restore {
		words := strings.Fields(cmp.Or(remedy.Command, "snowship sql"))
		switch means = append(means, words[1]); words[1] {
		case "sql":
			o.sql(remedy.Role, remedy.SQL)
		case "repair":
			require.Equal(o, "--not-applied", words[len(words)-1])
			_, err := o.as("DEPLOYER", nil, func(a *App) error {
				return a.Repair(o.Context(), nil, deploy.Repair{Kind: deploy.MarkNotApplied}, words[2:len(words)-1])
			})
			require.NoError(o, err)
		default:
			o.deploy()
		}
	}
	return regexp.MustCompile(`sql( sql)+`).ReplaceAllString(strings.Join(means, " "), "sql")
}

func TestDriftIsFoundAndItsAdviceRestoresIt(t *testing.T) {
	o := newOperated(t, driftProject)
	for _, role := range []string{"DEPLOYER", "WATCHER", "ACCOUNTADMIN"} {
		drift, found := o.drift(role)
		require.Empty(t, found, role)
		require.Equal(t, role == "WATCHER", len(drift.Unchecked) > 0, "%s: %v", role, drift.Unchecked)
	}
	o.sql("DEPLOYER", "INSERT INTO D.S.CACHE VALUES (7)")
	const suspend = "ALTER TASK D.S.INGEST_CRM SUSPEND; "
	for _, c := range []struct {
		damage, role, means string
		found               []string
	}{
		{damage: `DROP TABLE D.S."Orders"`, means: "sql repair deploy", found: []string{`missing D.S."Orders"`}},
		{damage: "DROP VIEW D.S.V", means: "sql", found: []string{"missing D.S.V"}},
		{damage: "REVOKE SELECT ON TABLE D.S.CACHE FROM ROLE READER", means: "sql", found: []string{"missing SELECT ON TABLE D.S.CACHE TO ROLE READER"}},
		{damage: "DROP ROLE READER", means: "sql repair deploy sql", found: []string{"missing READER"}},
		{damage: "REVOKE ROLE READER FROM ROLE RUNNER", means: "repair deploy", found: []string{"missing ROLE READER TO ROLE RUNNER"}},
		{damage: "DROP SECRET D.S.TOKEN", means: "repair deploy", found: []string{"missing D.S.TOKEN"}},
		{damage: "DROP PROCEDURE D.S.LOAD(VARCHAR, NUMBER)", means: "repair deploy", found: []string{"missing D.S.LOAD(VARCHAR, NUMBER)"}},
		{damage: "REMOVE @D.S.FILES", role: "WATCHER", means: "deploy", found: []string{"missing @D.S.FILES/a.py"}},
		{damage: "DROP STAGE D.S.FILES", means: "repair deploy", found: []string{"missing D.S.FILES", "missing @D.S.FILES/: with its stage"}},
		{
			damage: suspend + "ALTER TASK D.S.INGEST_CRM SET SCHEDULE = '5 MINUTES'", role: "WATCHER", means: "repair deploy",
			found: []string{"differs D.S.INGEST_CRM: it is suspended, not started", "differs D.S.INGEST_CRM: its schedule is 5 MINUTES, not USING CRON 0 1 * * * UTC"},
		},
		{
			damage: suspend + "GRANT OWNERSHIP ON TASK D.S.INGEST_CRM TO ROLE SYSADMIN COPY CURRENT GRANTS", role: "WATCHER", means: "sql",
			found: []string{"differs D.S.INGEST_CRM: it is suspended, not started", "differs D.S.INGEST_CRM: its owner is SYSADMIN, not RUNNER"},
		},
		{
			damage: suspend + "GRANT OWNERSHIP ON TASK D.S.INGEST_CRM TO ROLE SYSADMIN COPY CURRENT GRANTS", means: "sql",
			found: []string{"differs D.S.INGEST_CRM: its owner is not RUNNER, but a role that this one does not hold"},
		},
		{
			damage: "REVOKE MONITOR ON TASK D.S.INGEST_CRM FROM ROLE WATCHER", role: "WATCHER", means: "repair deploy",
			found: []string{"missing MONITOR ON TASK D.S.INGEST_CRM TO ROLE WATCHER: the task may be missing too"},
		},
		{
			damage: "ALTER TASK D.S.ROOT SUSPEND; ALTER TASK D.S.CHILD SUSPEND; ALTER TASK D.S.ROOT SET SCHEDULE = '2 HOURS'; ALTER TASK D.S.ROOT RESUME", means: "sql",
			found: []string{"differs D.S.ROOT: its schedule is 2 HOURS, not 60 MINUTES", "differs D.S.CHILD: it is suspended, not started"},
		},
		{damage: "ALTER TASK D.S.ROOT SUSPEND; ALTER TASK D.S.ROOT SET SCHEDULE = '1 hour'; ALTER TASK D.S.ROOT RESUME"},
		{damage: "ALTER TASK D.S.ROOT SUSPEND; DROP TASK D.S.CHILD; ALTER TASK D.S.ROOT RESUME", means: "sql", found: []string{"missing D.S.CHILD"}},
		{damage: "DROP TASK D.S.ROOT", means: "sql", found: []string{"missing D.S.ROOT", "differs D.S.CHILD: it is suspended, not started", "differs D.S.CHILD: it no longer follows ROOT"}},
		{
			damage: "ALTER TASK D.S.ROOT SUSPEND; GRANT OWNERSHIP ON ALL TASKS IN SCHEMA D.S TO ROLE SYSADMIN COPY CURRENT GRANTS", role: "ACCOUNTADMIN", means: "sql",
			found: []string{
				"differs D.S.ROOT: it is suspended, not started", "differs D.S.ROOT: its owner is SYSADMIN, not DEPLOYER",
				"differs D.S.CHILD: it is suspended, not started", "differs D.S.CHILD: its owner is SYSADMIN, not DEPLOYER",
				"differs D.S.INGEST_CRM: it is suspended, not started", "differs D.S.INGEST_CRM: its owner is SYSADMIN, not RUNNER",
			},
		},
	} {
		o.sql("ACCOUNTADMIN", c.damage)
		drift, found := o.drift(cmp.Or(c.role, "DEPLOYER"))
		require.Equal(t, c.found, found, c.damage)
		require.Equal(t, c.means, o.restore(drift), "%s: %v", c.damage, drift.Restore)
		_, found = o.drift("ACCOUNTADMIN")
		require.Empty(t, found, "%s: %v", c.damage, drift.Restore)
	}
	rows, err := o.admin.Query(t.Context(), `SELECT (SELECT MAX(N) FROM D.S.CACHE) AS KEPT, (SELECT COUNT(M) FROM D.S."Orders") AS ADDED`)
	require.NoError(t, err)
	require.Equal(t, []map[string]string{{"KEPT": "7", "ADDED": "0"}}, rows, "no remedy replaced a table that was still there")

	o.sql("ACCOUNTADMIN", "DROP SCHEMA D.S")
	drift, found := o.drift("DEPLOYER")
	require.Contains(t, found, "missing D.S.V: with its schema D.S")
	require.Contains(t, strings.Join(drift.Notes, "\n"), "UNDROP SCHEMA D.S")
	o.restore(drift)
	_, found = o.drift("ACCOUNTADMIN")
	require.Empty(t, found)

	o.sql("ACCOUNTADMIN", "DROP ROLE RUNNER")
	drift, _ = o.drift("DEPLOYER")
	require.Contains(t, strings.Join(drift.Notes, "\n"), "The role RUNNER may be gone too")
}

func TestDriftHoldsTheAccountToWhatWasDeployed(t *testing.T) {
	o := newOperated(t, driftProject)
	o.write("base/R__secret.sql", strings.Replace(driftProject["base/R__secret.sql"], "'x'", "{{ token | sql_string }}", 1))
	o.deploy()
	o.write("base/V3__more.sql", `CREATE VIEW D.S.MORE AS SELECT 1 AS ONE; DROP TABLE D.S."Orders";
DROP EXTERNAL ACCESS INTEGRATION API; REVOKE ROLE READER FROM ROLE RUNNER;`)
	o.write("work/R__task.sql", strings.Replace(driftProject["work/R__task.sql"], "0 1 *", "0 2 *", 1))
	o.write("code/a.py", "a = 2")
	t.Setenv("TOKEN", "")
	drift, found := o.drift("DEPLOYER")
	require.Empty(t, found)
	require.Equal(t, []string{"base/V3__more.sql", "work/R__load.sql", "work/R__task.sql", "code/"}, drift.Pending)

	t.Setenv("TOKEN", "hunter2")
	o.sql("DEPLOYER", "REMOVE @D.S.FILES; ALTER TASK D.S.INGEST_CRM SUSPEND")
	drift, found = o.drift("DEPLOYER")
	require.Equal(t, []string{"differs D.S.INGEST_CRM: it is suspended, not started", "missing @D.S.FILES/a.py"}, found)
	require.Equal(t, "deploy", o.restore(drift), "a script that has changed needs no repair")

	// What V3 took away is not expected, though R scripts made it, and even in a checkout that is behind.
	require.NoError(t, os.Remove(filepath.Join(o.dir, "base", "V3__more.sql")))
	_, found = o.drift("DEPLOYER")
	require.Empty(t, found)

	// What a role cannot see is no drift, and a history that it cannot read is no clean bill.
	o.sql("DEPLOYER", "DROP VIEW D.S.V")
	drift, found = o.drift("WATCHER")
	require.Empty(t, found)
	require.Contains(t, drift.Unchecked, status.Finding{Verdict: status.NotVisible, Kind: "VIEW", Name: "D.S.V", File: "work/R__cache.sql", Line: 1})
	o.sql("DEPLOYER", "REVOKE SELECT ON TABLE D.H.BASE FROM ROLE WATCHER")
	for _, role := range []string{"WATCHER", "STRANGER"} {
		_, err := o.as(role, nil, func(a *App) error {
			_, err := a.Drift(t.Context())
			return err
		})
		require.ErrorContains(t, err, "cannot tell what was deployed")
	}
}
