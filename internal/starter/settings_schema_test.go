package starter_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/starter"
	"github.com/snowship/snowship/internal/testproject"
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

// everySection is a valid project with each of the mappings that the loader reads.
const everySection = `format: 1
github: {repository: acme/data}
rehearse: {setup: setup.sql}
bootstrap:
  resource_monitors: [{warehouse: W, monthly_credits: 1}]
environments: {dev: {protected: true}}
phases:
  - {name: base, scripts: base, history: D.S.BASE}
  - {name: code, upload: code, to: "@D.S.CODE", history: D.S.CODE}
`

// comparison asks the loader, through its messages, what it takes in each mapping of settings.
type comparison struct {
	*testing.T
	settings map[string]any
	schema   *jsonschema.Schema
}

// with returns the verdicts of the loader and of the schema while a key has a value, or is absent for nil.
func (c comparison) with(section map[string]any, key string, value any) (refusal string, fits bool) {
	before := maps.Clone(section)
	defer func() { clear(section); maps.Copy(section, before) }()
	if section[key] = value; value == nil {
		delete(section, key)
	}
	text, err := json.Marshal(c.settings)
	require.NoError(c, err)
	if _, err := phases.Load(testproject.Write(c, testproject.Files{phases.FileName: string(text)})); err != nil {
		refusal = err.Error()
	}
	return refusal, c.schema.Validate(c.settings) == nil
}

func offered(refusal string) []string {
	if _, choices, found := strings.Cut(refusal, "; choose from "); found {
		return strings.Split(choices, ", ")
	}
	return nil
}

func (c comparison) section(path string, section map[string]any, schema *jsonschema.Schema) {
	refusal, fits := c.with(section, "zzzz", "x")
	assert.ElementsMatch(c, offered(refusal), slices.Collect(maps.Keys(schema.Properties)), "the keys of %s", path)
	assert.False(c, fits, "%s takes an unknown key", path)
	for key, property := range schema.Properties {
		path := path + "." + key
		assert.NotEmpty(c, property.Description, path)
		c.value(path, section, key, property)
		switch inner := section[key].(type) {
		case []any:
			for _, item := range inner {
				c.section(path, item.(map[string]any), property.Items.(*jsonschema.Schema))
			}
		case map[string]any:
			if each, isByName := property.AdditionalProperties.(*jsonschema.Schema); isByName {
				inner, property = inner["dev"].(map[string]any), each
			}
			c.section(path, inner, property)
		default:
			refusal, _ := c.with(section, key, map[string]any{"zzzz": "x"})
			assert.NotContains(c, refusal, "unknown key", "add %s to everySection", path)
			assert.Empty(c, property.Properties, "add %s to everySection", path)
		}
	}
}

func (c comparison) value(path string, section map[string]any, key string, schema *jsonschema.Schema) {
	refusal, _ := c.with(section, key, "zzzz")
	var choices, types []string
	if schema.Enum != nil && key != "format" {
		for _, choice := range schema.Enum.Values {
			choices = append(choices, fmt.Sprint(choice))
		}
	}
	if schema.Types != nil {
		types = schema.Types.ToStrings()
	}
	if !strings.Contains(refusal, "unknown environment") {
		assert.ElementsMatch(c, offered(refusal), choices, "the choices of %s", path)
	}
	assert.Equal(c, strings.Contains(refusal, "true or false"), slices.Equal(types, []string{"boolean"}), "whether %s is a flag", path)
	assert.Equal(c, strings.Contains(refusal, "whole number"), slices.Equal(types, []string{"integer"}), "whether %s is a count", path)
	if key == "repository" { // needed only beside github's other keys
		return
	}
	refusal, fits := c.with(section, key, nil)
	assert.Equal(c, refusal == "", fits, "whether %s is required: %s", path, refusal)
}

func TestTheLoaderAndTheSchemaAgree(t *testing.T) {
	_, schema := writeSettings(t, phases.GitHub{Repository: "acme/data"})
	c := comparison{T: t, schema: schema}
	require.NoError(t, yaml.Unmarshal([]byte(everySection), &c.settings))
	c.section("", c.settings, schema)

	for _, phase := range c.settings["phases"].([]any) {
		for key, value := range map[string]any{
			"scripts": "x", "order": "name", "jobs": 1, "out_of_order": true, "autocommit": true,
			"upload": "x", "to": "@D.S.X", "versioned": true, "exclude": "x", "prune": true,
		} {
			refusal, fits := c.with(phase.(map[string]any), key, value)
			assert.Equal(t, refusal == "", fits, "%s in %v: %s", key, phase, refusal)
		}
	}
	refusal, fits := c.with(c.settings, "format", 2)
	assert.Equal(t, refusal == "", fits, "format 2: %s", refusal)
}
