//go:build cgo && unix

package ingestion

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// serveRecords deploys an OData endpoint with n records of 500 bytes and 14 fields, in pages of 1,000.
func (w *world) serveRecords(n int) (sent *int) {
	const form = `{"id":%d,"rev":%[1]d,"title":"Ingénieur principal","department":"Research and development","active":true,"manager":null,` +
		`"salary":123456.70,"share":0.125,"grade":7,"hired":"2021-03-04T05:06:07Z","tags":["remote","on call"],` +
		`"site":{"city":"Perth","floor":12},"code":"4f9d3c1e-7a52-4be0-9c11-0d6e8b2a5f37","note":%q}`
	note := strings.Repeat("n", 500-len(fmt.Sprintf(form, n/2, "")))
	after := regexp.MustCompile(`^rev gt (\d+)|eq null`)
	sent = new(int)
	w.HandleFunc("/rows", func(reply http.ResponseWriter, request *http.Request) {
		last := 0
		if match := after.FindStringSubmatch(request.URL.Query().Get("$filter")); match != nil {
			if last = number(match[1]); match[1] == "" {
				last = n
			}
		}
		var records [][]byte
		for id := last + 1; id <= min(last+1000, n); id++ {
			records = append(records, fmt.Appendf(nil, form, id, note))
		}
		*sent += len(records)
		fmt.Fprintf(reply, "[%s]", bytes.Join(records, []byte(",")))
	})
	w.deploy(w.source("s", "", plain("rows", "delta: {key: rev, type: integer}, paging: {type: odata, size: 1000}")))
	return sent
}

func BenchmarkHandlerAlone(b *testing.B) {
	const n = 1_000_000
	w := newWorld(b)
	sent := w.serveRecords(n)
	script, err := filepath.Abs("testdata/bench.py")
	require.NoError(b, err)
	for b.Loop() {
		*sent = 0
		command := w.command(python(), script, w.column("SELECT SETTINGS FROM " + control)[0])
		command.Env = append(command.Env, "PYTHONPATH=stage")
		output, err := command.CombinedOutput()
		require.NoError(b, err, "%s", output)
		require.Equal(b, n, *sent)
		var seconds, megabytes float64
		_, err = fmt.Sscan(string(output), &seconds, &megabytes)
		require.NoError(b, err)
		b.ReportMetric(n/seconds, "records/s")
		b.ReportMetric(megabytes, "peak-MB")
	}
}

func BenchmarkThroughTheSandbox(b *testing.B) {
	const n = 100_000
	w := newWorld(b)
	w.serveRecords(n)
	for b.Loop() {
		w.column("TRUNCATE TABLE DEV_T1_BRONZE.S.\"ROWS\"")
		w.column("UPDATE " + control + " SET DELTA_VALUE = NULL")
		require.Contains(b, w.run("s"), "Loaded "+strconv.Itoa(n)+" rows")
	}
	b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "records/s")
}
