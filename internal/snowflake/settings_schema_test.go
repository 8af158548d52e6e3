package snowflake

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheProjectsSchemaHasEverySettingThatIsNoSecret(t *testing.T) {
	text, err := os.ReadFile("../starter/project/schemas/snowship.json")
	require.NoError(t, err)
	var schema struct {
		Definitions map[string]struct {
			Properties map[string]struct{ Description string }
		}
	}
	require.NoError(t, json.Unmarshal(text, &schema))
	settings := schema.Definitions["connection"].Properties
	wanted := slices.DeleteFunc(slices.Clone(settingNames), func(name string) bool { return slices.Contains(secretNames, name) })
	assert.ElementsMatch(t, append(wanted, "session_parameters"), slices.Collect(maps.Keys(settings)))
	for name, setting := range settings {
		assert.NotEmpty(t, setting.Description, name)
	}
}
