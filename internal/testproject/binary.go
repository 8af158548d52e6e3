package testproject

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// RunWithBinary builds snowship, sets path to it, and runs a package's tests. The build has neither the race
// detector nor the sandbox, since such tests start it hundreds of times.
func RunWithBinary(m *testing.M, path *string) {
	dir, err := os.MkdirTemp("", "snowship-binary-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	*path = filepath.Join(dir, "snowship")
	build := exec.Command("go", "build", "-tags", "minicore_disabled", "-buildvcs=false", "-ldflags=-w",
		"-o", *path, "github.com/snowship/snowship/cmd/snowship")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}
