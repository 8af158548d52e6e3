package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/lint"
)

func TestDeclaration(t *testing.T) {
	const table = "CREATE TABLE T (N INT); GRANT SELECT ON TABLE T TO ROLE R; "
	for sql, want := range map[string]string{
		table:                                                                  "T; SELECT T R",
		table + "DROP TABLE T":                                                 "",
		table + "DROP SCHEMA S":                                                "",
		table + "DROP ROLE R":                                                  "T",
		table + "ALTER ROLE R RENAME TO Q":                                     "T; SELECT T Q",
		table + "ALTER TABLE T RENAME TO U":                                    "U; SELECT U R",
		table + "CREATE OR REPLACE TABLE T (N INT)":                            "T",
		table + "CREATE OR REPLACE TABLE T (N INT) COPY GRANTS":                "T; SELECT T R",
		table + "REVOKE ALL ON ALL TABLES IN DATABASE D FROM ROLE R":           "T",
		table + "REVOKE GRANT OPTION FOR SELECT ON TABLE T FROM ROLE R":        "T; SELECT T R",
		table + "GRANT OWNERSHIP ON TABLE T TO ROLE O REVOKE CURRENT GRANTS":   "T of O",
		table + "BEGIN IF (1 = 2) THEN DROP TABLE T; END IF; END":              "",
		table + "BEGIN IF (1 = 2) THEN ALTER TABLE T RENAME TO U; END IF; END": "",
		"BEGIN IF (1 = 2) THEN CREATE TABLE T (N INT); END IF; END":            "",
		"CREATE TEMPORARY TABLE T (N INT); GRANT SELECT ON TABLE T TO ROLE R":  "",
		"SET N = (SELECT 'T'); CREATE TABLE IDENTIFIER($N) (N INT)":            "",
		"USE ROLE O; CREATE TABLE T (N INT)":                                   "T of O",
		"GRANT ROLE A, B, C TO ROLE R; REVOKE ROLE C, A FROM ROLE R":           "USAGE B R",
		table + "CREATE VIEW V AS SELECT 1; GRANT INSERT ON ALL TABLES IN SCHEMA S TO ROLE Q; CREATE TABLE U (N INT)": "T; V; U; SELECT T R; INSERT T Q",

		"CREATE TASK K SCHEDULE = '1 M' AS SELECT 1":                                                         `K "1 M"`,
		"CREATE TASK K SCHEDULE = '1 M' AS SELECT 1; ALTER TASK K SET SCHEDULE = '2 M'; ALTER TASK K RESUME": `K "2 M" started=true`,
		"CREATE TASK K SCHEDULE = '1 M' AS SELECT 1; ALTER TASK K UNSET SCHEDULE; ALTER TASK K SUSPEND":      `K "" started=false`,
		"CREATE TASK K SCHEDULE = $S AS SELECT 1; ALTER TASK K SUSPEND; CALL START_ALL()":                    "K",
	} {
		declaration := lint.Read(render(t, files{"sql/V1__x.sql": sql}), home).Declaration(nil)
		var got []string
		for _, object := range declaration.Objects {
			text := strings.TrimSuffix(object.Name+" of "+object.Owner, " of ")
			if schedule := object.Task.Schedule; schedule != nil {
				text += fmt.Sprintf(" %q", *schedule)
			}
			if started := object.Task.Started; started != nil {
				text += fmt.Sprint(" started=", *started)
			}
			got = append(got, text)
		}
		for _, grant := range declaration.Grants {
			got = append(got, grant.Privilege+" "+grant.On.Name+" "+grant.Grantee.Name)
		}
		require.Equal(t, want, strings.Join(got, "; "), sql)
	}
}

func TestDeclaredStepsUseTheLastName(t *testing.T) {
	declaration := lint.Read(render(t, files{"sql/V1__x.sql": `CREATE TABLE T (N INT);
CREATE TABLE A_MUCH_LONGER_NAME(M INT) -- the new one
  COMMENT = 'a  b';
ALTER TABLE T SWAP WITH A_MUCH_LONGER_NAME; DROP TABLE A_MUCH_LONGER_NAME; ALTER SCHEMA S RENAME TO D.Z`}), home).Declaration(nil)
	require.Len(t, declaration.Objects, 1)
	require.Len(t, declaration.Objects[0].Steps, 1)
	require.Regexp(t, `^CREATE TABLE D.Z.T ?\(M INT\) COMMENT = 'a  b'$`, declaration.Objects[0].Steps[0].SQL)
}
