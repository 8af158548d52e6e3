package status

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/sqltext/objects"
)

// The sandbox writes only the first of each kind of form.
func TestRoutinesAsSnowflakeWritesThem(t *testing.T) {
	for _, arguments := range []string{
		"(VARCHAR, NUMBER) RETURN VARCHAR", "(VARCHAR, DEFAULT NUMBER) RETURN TABLE (A DATE)", "(VARCHAR [, NUMBER]) RETURN VARCHAR(9)", "(OUT VARCHAR(10), OUT NUMBER(38,0)) RETURN DATE",
	} {
		require.Equal(t, "(VARCHAR, NUMBER)", signatureIn(arguments, false), arguments)
	}
	for _, name := range []string{"D.S.P(VARCHAR, NUMBER)", `D.S."P(A VARCHAR, B NUMBER):VARCHAR(16777216)"`, `"D"."S"."P"(VARCHAR, NUMBER)`} {
		require.Equal(t, objects.Object{Kind: "PROCEDURE", Name: "D.S.P", Signature: "(VARCHAR, NUMBER)"}, objectIn(row{"GRANTED_ON": "PROCEDURE", "NAME": name}), name)
	}
	for _, name := range []string{"", "(", `"`, `D.S."P("`, "P(,)"} {
		require.NotEqual(t, "D.S.P(VARCHAR)", objectIn(row{"GRANTED_ON": "FUNCTION", "NAME": name}).FullName())
	}
}
