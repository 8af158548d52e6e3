//go:build cgo && unix

package faults

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snowship/snowship/internal/sandbox"
	"github.com/snowship/snowship/internal/snowflake"
	"github.com/snowship/snowship/internal/testproject"
)

var binary string

func TestMain(m *testing.M) { testproject.RunWithBinary(m, &binary) }

const settings = `format: 1
connection: {account: acme, database: D, schema: PUBLIC}
environments: {prod: {}}
phases:
  - {name: base, scripts: base, history: D.HISTORY.BASE}
`

// world is an account and a project.
type world struct {
	*testing.T
	dir     string
	account *sandbox.Sandbox
	admin   *snowflake.Session
}

func newWorld(t *testing.T, files testproject.Files) *world {
	account, err := sandbox.Start(sandbox.Options{Scratch: true, Strict: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, account.Close()) })
	w := &world{T: t, dir: testproject.Write(t, files), account: account}
	login := map[string]string{
		"account": "acme", "host": "127.0.0.1", "port": strconv.Itoa(account.Port()), "protocol": "http", "user": "ADMIN", "password": account.Password(),
	}
	resolved, err := snowflake.Resolve(snowflake.Sources{Flags: snowflake.Layer{Values: login, Source: strings.ToUpper}})
	require.NoError(t, err)
	w.admin, err = snowflake.Connect(t.Context(), resolved, snowflake.Options{})
	require.NoError(t, err)
	w.rows("CREATE DATABASE D")
	return w
}

// rows returns a result as "a b; c d".
func (w *world) rows(sql string, columns ...string) string {
	rows, err := w.admin.Query(w.Context(), sql)
	require.NoError(w, err, sql)
	var lines []string
	for _, row := range rows {
		var cells []string
		for _, column := range columns {
			cells = append(cells, row[column])
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "; ")
}

// request is one that the proxy has received.
type request struct {
	number  int // counting from 1
	path    string
	body    string
	process *process
	// forward passes it on, and returns the reply.
	forward func() []byte
}

// A fault returns the reply, or nil to break the connection, or unavailable.
type fault func(request) []byte

var unavailable = []byte("503")

// process is a running command, with a proxy of its own.
type process struct {
	*exec.Cmd
	output   lockedBuffer
	requests atomic.Int64
	started  chan struct{}
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

func (b *lockedBuffer) ReadFrom(r io.Reader) (int64, error) {
	return io.Copy(struct{ io.Writer }{b}, r)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.String()
}

func (w *world) start(inject fault, args ...string) *process {
	if inject == nil {
		inject = func(r request) []byte { return r.forward() }
	}
	p := &process{Cmd: exec.CommandContext(w.Context(), binary, args...), started: make(chan struct{})}
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, incoming *http.Request) {
		<-p.started
		body, _ := io.ReadAll(incoming.Body)
		r := request{number: int(p.requests.Add(1)), path: incoming.URL.Path, body: string(body), process: p}
		r.forward = func() []byte { return w.forward(incoming, body) }
		switch answer := inject(r); {
		case answer == nil:
			panic(http.ErrAbortHandler)
		case bytes.Equal(answer, unavailable):
			reply.WriteHeader(http.StatusServiceUnavailable)
		default:
			_, _ = reply.Write(answer)
		}
	}))
	w.Cleanup(proxy.Close)
	address, _ := url.Parse(proxy.URL)
	p.Dir, p.Stdout, p.Stderr = w.dir, &p.output, &p.output
	p.Env = []string{
		"HOME=" + w.dir, "SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SNOWFLAKE_HOST=127.0.0.1", "SNOWFLAKE_PORT=" + address.Port(),
		"SNOWFLAKE_PROTOCOL=http", "SNOWFLAKE_USER=ADMIN", "SNOWFLAKE_PASSWORD=" + w.account.Password(), "TOKEN=token",
		"GITHUB_REPOSITORY=acme/data", "GITHUB_RUN_ID=77", "GITHUB_SHA=c0ffee",
	}
	require.NoError(w, p.Start())
	close(p.started)
	return p
}

// forward goes on when the client is gone, as a request in flight does.
func (w *world) forward(incoming *http.Request, body []byte) []byte {
	target := fmt.Sprintf("http://127.0.0.1:%d%s", w.account.Port(), incoming.URL.RequestURI())
	outgoing, _ := http.NewRequestWithContext(w.Context(), incoming.Method, target, bytes.NewReader(body))
	outgoing.Header = incoming.Header.Clone()
	response, err := http.DefaultClient.Do(outgoing)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return answer
}

func (p *process) wait() (status int, output string) {
	_ = p.Wait() // the status says it all
	return p.ProcessState.ExitCode(), p.output.String()
}

// expect runs a command undisturbed, and returns its output.
func (w *world) expect(want int, args ...string) string {
	w.Helper()
	status, output := w.start(nil, args...).wait()
	require.Equal(w, want, status, output)
	return output
}

// on injects a fault into the first request that holds a text.
func on(text string, inject fault) fault {
	var done atomic.Bool
	return func(r request) []byte {
		if strings.Contains(r.body, text) && done.CompareAndSwap(false, true) {
			return inject(r)
		}
		return r.forward()
	}
}

func killBefore(r request) []byte {
	_ = r.process.Process.Kill()
	return nil
}

func killAfter(r request) []byte {
	r.forward()
	return killBefore(r)
}
