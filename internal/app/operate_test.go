//go:build cgo

package app

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/status"
	"github.com/snowship/snowship/internal/testproject"
)

// The control table has the reference architecture's ten columns. D.S.SWITCH says how a run goes.
var runProject = testproject.Files{
	"base/V1__start.sql": `CREATE SCHEMA D.S; CREATE STAGE FILES; GRANT USAGE ON SCHEMA D.S TO ROLE WATCHER;
CREATE TABLE SWITCH (DIVISOR INT); INSERT INTO SWITCH VALUES (1);
CREATE TABLE API_CONTROL (SOURCE_NAME VARCHAR, ENDPOINT VARCHAR, SECONDARY_ENDPOINT VARCHAR, DELTA_KEY VARCHAR, DELTA_VALUE VARCHAR,
  LAST_RUN_ID VARCHAR, LAST_RUN_STATUS VARCHAR, LAST_RUN_ROWS NUMBER, LAST_RUN_TIME_UTC TIMESTAMP_NTZ, DESTINATION_TABLE_NAME VARCHAR);
INSERT INTO API_CONTROL (SOURCE_NAME, ENDPOINT) VALUES ('CRM', '/a'), ('CRM', '/b');`,
	"code/a.py": "",
	"work/V1__tasks.sql": `USE SCHEMA D.S;
CREATE TASK INGEST_CRM WAREHOUSE = COMPUTE_WH SCHEDULE = '60 MINUTES' AS EXECUTE IMMEDIATE $$
DECLARE id VARCHAR DEFAULT UUID_STRING();
BEGIN
  UPDATE API_CONTROL SET LAST_RUN_ID = :id, LAST_RUN_STATUS = 'SUCCESS', LAST_RUN_ROWS = 3, LAST_RUN_TIME_UTC = SYSDATE() WHERE ENDPOINT = '/a';
  SELECT 1 / DIVISOR FROM SWITCH;
  UPDATE API_CONTROL SET LAST_RUN_ID = :id, LAST_RUN_STATUS = 'SUCCESS', LAST_RUN_ROWS = 4, LAST_RUN_TIME_UTC = SYSDATE(), DELTA_VALUE = '9' WHERE ENDPOINT = '/b';
END $$;
GRANT MONITOR ON TASK INGEST_CRM TO ROLE WATCHER;
CREATE TASK "Root" WAREHOUSE = COMPUTE_WH TASK_AUTO_RETRY_ATTEMPTS = 1 AS SELECT 1;
CREATE TASK OFF WAREHOUSE = COMPUTE_WH AFTER "Root" AS SELECT 1;
CREATE TASK LEAF WAREHOUSE = COMPUTE_WH AFTER OFF AS SELECT 1 / DIVISOR FROM SWITCH;
CREATE TASK TIDY WAREHOUSE = COMPUTE_WH FINALIZE = "Root" AS SELECT 1;
ALTER TASK LEAF RESUME; ALTER TASK TIDY RESUME;`,
}

func (o *operated) run(name string) (outcome status.Outcome, err error) {
	_, err = o.as("DEPLOYER", &outcome, func(a *App) error {
		_, err := a.RunTask(o.Context(), name)
		return err
	})
	return outcome, err
}

func (o *operated) status(role string) (text string, ok bool) {
	text, err := o.as(role, nil, func(a *App) (err error) {
		ok, err = a.Status(o.Context(), time.Hour)
		return err
	})
	require.NoError(o, err)
	return text, ok
}

func TestRunAndStatusNeedNothingOfTheStarter(t *testing.T) {
	o := newOperated(t, runProject)
	text, ok := o.status("DEPLOYER")
	require.True(t, ok, text)

	first, err := o.run("crm")
	require.NoError(t, err)
	require.True(t, first.OK)
	require.NotEmpty(t, first.RunID)
	require.Equal(t, []int64{3, 4}, []int64{*first.Endpoints[0].Rows, *first.Endpoints[1].Rows})

	graph, err := o.run(`s."Root"`)
	require.NoError(t, err)
	require.True(t, graph.OK)
	require.Equal(t, map[string]string{`D.S."Root"`: "SUCCEEDED", "D.S.OFF": "", "D.S.LEAF": "SUCCEEDED", "D.S.TIDY": "SUCCEEDED"}, statesOf(graph))

	o.sql("DEPLOYER", "UPDATE D.S.SWITCH SET DIVISOR = 0")
	second, err := o.run("D.S.INGEST_CRM")
	require.NoError(t, err)
	require.False(t, second.OK)
	require.Contains(t, second.Runs[0].Error, "zero")
	require.NotContains(t, []string{"", first.RunID}, second.RunID)
	require.Equal(t, status.Reached, second.Endpoints[0].Reach)
	require.Equal(t, status.EndpointLoad{
		Endpoint: status.Endpoint{Source: "CRM", Path: "/b", Enabled: true, Watermark: new("9")}, Reach: status.NotReached,
	}, second.Endpoints[1], "it shows none of the first run's numbers")

	graph, err = o.run(`"Root"`)
	require.NoError(t, err)
	require.False(t, graph.OK)
	require.Equal(t, "D.S.LEAF", graph.Runs[3].Name)
	require.Equal(t, 2, graph.Runs[3].Attempt)

	text, ok = o.status("DEPLOYER")
	require.False(t, ok)
	require.Regexp(t, `D.S.INGEST_CRM +failing +suspended .* \+x\n`, text)
	require.Regexp(t, `D.S.LEAF +failing +started +after OFF .* \+xx\n`, text)
	require.Regexp(t, `CRM +/b +ok +SUCCESS +4 +9 `, text)

	text, ok = o.status("WATCHER")
	require.False(t, ok)
	require.Regexp(t, `D.S.LEAF +unknown +not visible`, text)
	require.Contains(t, text, "unknown  D.S.API_CONTROL: it cannot be read")

	o.sql("DEPLOYER", "ALTER TASK D.S.INGEST_CRM MODIFY WHEN (SELECT DIVISOR FROM D.S.SWITCH) > 0"+strings.Repeat("; EXECUTE TASK D.S.INGEST_CRM AWAIT", 11))
	text, _ = o.status("DEPLOYER")
	require.Regexp(t, `D.S.INGEST_CRM +failing .* -{10}\n`, text, "skipped runs hide no failure")

	for name, message := range map[string]string{
		"crn": "did you mean \"crm\"?\nChoose from crm, \"Root\", OFF, LEAF, TIDY", "leaf": `run: snowship run 'D.S."Root"'`,
		"D.S.NONE": "does not exist, or the role DEPLOYER cannot see it", "x; DROP TABLE SWITCH": "there is no source or task", "": "there is no source or task",
	} {
		_, err = o.run(name)
		require.ErrorContains(t, err, message)
	}

	o.sql("DEPLOYER", "UPDATE D.S.SWITCH SET DIVISOR = 1; DROP TABLE D.S.API_CONTROL; ALTER TASK D.S.INGEST_CRM MODIFY AS SELECT 1")
	bare, err := o.run("crm")
	require.NoError(t, err)
	require.True(t, bare.OK)
	require.Contains(t, bare.Notes[0], "No endpoints are shown")
	require.Equal(t, "snowship logs "+bare.Runs[0].QueryID, bare.Runs[0].Logs)
}

func statesOf(outcome status.Outcome) map[string]string {
	states := map[string]string{}
	for _, run := range outcome.Runs {
		states[run.Name] = run.State
	}
	return states
}
