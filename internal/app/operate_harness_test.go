//go:build cgo

package app

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/report"
	"github.com/snowship/snowship/internal/snowflake"
	"github.com/snowship/snowship/internal/sqltext"
	"github.com/snowship/snowship/internal/testproject"
)

const operatedSettings = `format: 1
connection: {role: DEPLOYER, warehouse: COMPUTE_WH}
secrets: {token: TOKEN}
environments: {dev: {}}
phases:
  - {name: base, scripts: base, history: D.H.BASE}
  - {name: code, upload: code, to: "@D.S.FILES/code", versioned: true, history: D.H.CODE}
  - {name: work, scripts: work, history: D.H.WORK}
`

const operatedRoles = `
CREATE ROLE DEPLOYER; CREATE ROLE RUNNER; CREATE ROLE WATCHER; CREATE ROLE STRANGER;
GRANT ROLE RUNNER TO ROLE DEPLOYER;
GRANT ROLE DEPLOYER, WATCHER, STRANGER TO ROLE SYSADMIN;
GRANT CREATE DATABASE, CREATE ROLE, CREATE INTEGRATION, MODIFY LOG LEVEL ON ACCOUNT TO ROLE DEPLOYER;
GRANT EXECUTE TASK ON ACCOUNT TO ROLE RUNNER;
GRANT USAGE ON WAREHOUSE COMPUTE_WH TO ROLE PUBLIC;
USE ROLE DEPLOYER;
CREATE DATABASE D; CREATE SCHEMA D.H;
GRANT USAGE ON DATABASE D TO ROLE WATCHER; GRANT USAGE ON SCHEMA D.H TO ROLE WATCHER`

// operated is a project that is deployed to an account of its own.
type operated struct {
	*testing.T
	dir     string
	sandbox localAccount
	admin   *snowflake.Session
}

func newOperated(t *testing.T, files testproject.Files) *operated {
	t.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
	t.Setenv("TOKEN", "hunter2")
	sandbox, err := startLocalAccount(sandboxOptions{dir: t.TempDir(), strict: true, scratch: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sandbox.Close()) })
	settings, err := snowflake.Resolve(snowflake.Sources{Flags: adminLogin(sandbox)})
	require.NoError(t, err)
	files = maps.Clone(files)
	files["snowship.yml"] = operatedSettings
	o := &operated{T: t, dir: testproject.Write(t, files), sandbox: sandbox}
	o.admin, err = snowflake.Connect(t.Context(), settings, snowflake.Options{})
	require.NoError(t, err)
	o.sql("ACCOUNTADMIN", operatedRoles)
	o.deploy()
	o.sql("DEPLOYER", "GRANT SELECT ON ALL TABLES IN SCHEMA D.H TO ROLE WATCHER")
	return o
}

func (o *operated) sql(role, text string) {
	o.Helper()
	statements, err := sqltext.Split("USE SECONDARY ROLES NONE; USE ROLE " + role + "; " + text)
	require.NoError(o, err)
	for _, statement := range statements {
		require.NoError(o, o.admin.Exec(o.Context(), statement.Text, ""), statement.Text)
	}
}

func (o *operated) write(name, text string) {
	require.NoError(o, os.WriteFile(filepath.Join(o.dir, name), []byte(text), 0o644))
}

// as runs a command with a role alone. It decodes the JSON into result, or else returns the text.
func (o *operated) as(role string, result any, command func(*App) error) (stdout string, err error) {
	o.Helper()
	o.sql("ACCOUNTADMIN", "ALTER USER ADMIN SET DEFAULT_SECONDARY_ROLES = ()")
	var out bytes.Buffer
	a := &App{Output: report.New(&out, io.Discard), ProjectDir: o.dir, Login: adminLogin(o.sandbox).Values, Yes: true}
	a.Login["role"], a.Output.JSON = role, result != nil
	err = command(a)
	if a.Output.Finish(err, ""); result != nil {
		require.NoError(o, json.Unmarshal(out.Bytes(), result))
	}
	return strings.TrimSpace(out.String()), err
}

func (o *operated) deploy() {
	o.Helper()
	_, err := o.as("DEPLOYER", nil, func(a *App) error { return a.Deploy(o.Context(), DeployOptions{}) })
	require.NoError(o, err)
}
