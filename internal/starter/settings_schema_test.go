package starter_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/starter"
	"github.com/snowship/snowship/phases"
)

// writeSettings runs init, and returns its snowship.yml with the schema that the first line names.
func writeSettings(t *testing.T, github phases.GitHub) ([]byte, *jsonschema.Schema) {
	dir := t.TempDir()
	_, err := starter.Write(dir, starter.Options{Account: "acme-main", GitHub: github})
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(dir, phases.FileName))
	require.NoError(t, err)
	named := regexp.MustCompile(`^# yaml-language-server: \$schema=(\S+)\n`).FindSubmatch(text)
	require.NotNil(t, named)
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(dir, string(named[1])))
	require.NoError(t, err)
	require.Equal(t, 7, schema.DraftVersion)
	return text, schema
}

func TestTheStartersSettingsFitTheirSchema(t *testing.T) {
	for _, github := range []phases.GitHub{
		{Repository: "acme/data", DefaultBranch: "main"},
		{Repository: "acme/data", DefaultBranch: "2026", OwnerID: "11", RepositoryID: "22"},
	} {
		text, schema := writeSettings(t, github)
		var settings any
		require.NoError(t, yaml.Unmarshal(text, &settings))
		require.NoError(t, schema.Validate(settings))
	}
}
