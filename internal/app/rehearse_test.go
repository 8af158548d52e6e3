//go:build cgo

package app

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/report"
	"github.com/snowship/snowship/internal/starter"
	"github.com/snowship/snowship/phases"
)

// BenchmarkRehearse rehearses an edit to one of the starter's handlers, in all four environments.
func BenchmarkRehearse(b *testing.B) {
	b.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
	dir := b.TempDir()
	_, err := starter.Write(dir, starter.Options{Account: "acme-main", GitHub: phases.GitHub{Repository: "acme/data", DefaultBranch: "main"}})
	require.NoError(b, err)
	for _, args := range [][]string{{"init", "-b", "main"}, {"add", "."}, {"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "test"}} {
		require.NoError(b, exec.CommandContext(b.Context(), "git", append([]string{"-C", dir}, args...)...).Run())
	}
	require.NoError(b, os.WriteFile(filepath.Join(dir, "stage", "keyset.py"), []byte("# edited\n"), 0o644))
	for b.Loop() {
		a := &App{Output: report.New(io.Discard, io.Discard), ProjectDir: dir}
		require.NoError(b, a.Rehearse(b.Context(), "", RehearseOptions{}))
	}
}
