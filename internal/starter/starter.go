// Package starter writes the project that a team begins with.
package starter

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/snowship/snowship/phases"
)

// Python files are named one by one, so that no cache beside them is embedded.
//
//go:embed project/*.* project/gitignore project/modules project/phases project/schemas project/stage/*.py
var embedded embed.FS

// Options are the answers that the starter's snowship.yml is filled with.
type Options struct {
	Account string
	GitHub  phases.GitHub
}

// Result lists the starter's files, relative to the project.
type Result struct {
	Written []string
	Kept    []string // already there with other content, and left alone
}

// Write creates the starter project in dir. It overwrites nothing.
func Write(dir string, options Options) (Result, error) {
	var result Result
	err := fs.WalkDir(embedded, "project", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, content, err := read(source, options)
		if err != nil {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		switch err := create(target, content); {
		case err == nil:
			result.Written = append(result.Written, name)
		case !errors.Is(err, fs.ErrExist):
			return fmt.Errorf("cannot write %s: %w", name, err)
		case !holds(target, content):
			result.Kept = append(result.Kept, name)
		}
		return nil
	})
	return result, err
}

func read(source string, options Options) (name string, content []byte, err error) {
	name = strings.TrimPrefix(source, "project/")
	if name == "gitignore" { // under its real name it would apply to this repository
		name = ".gitignore"
	}
	if content, err = embedded.ReadFile(source); err != nil || path.Ext(name) != ".tmpl" {
		return name, content, err
	}
	// Square brackets, because the file's own {{ }} are Jinja's.
	form, err := template.New(name).Delims("[[", "]]").Funcs(template.FuncMap{"quote": yamlString}).Parse(string(content))
	if err != nil {
		return "", nil, err
	}
	var filled bytes.Buffer
	err = form.Execute(&filled, options)
	return strings.TrimSuffix(name, ".tmpl"), filled.Bytes(), err
}

func yamlString(text string) (string, error) {
	quoted, err := json.Marshal(text)
	return string(quoted), err
}

func create(target string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func holds(target string, content []byte) bool {
	existing, err := os.ReadFile(target)
	return err == nil && bytes.Equal(existing, content)
}
