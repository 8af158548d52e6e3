package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snowship/snowship/internal/sqltext/objects"
)

// Endpoint is a row of API_CONTROL.
type Endpoint struct {
	Source      string    `json:"source"`
	Path        string    `json:"endpoint"`
	Secondary   string    `json:"secondary_endpoint,omitempty"`
	Table       string    `json:"table,omitempty"`
	Enabled     bool      `json:"enabled"`
	Watermark   *string   `json:"watermark"`
	RunID       string    `json:"run_id,omitempty"`
	Status      string    `json:"status,omitempty"`
	Rows        *int64    `json:"rows"`
	Message     string    `json:"message,omitempty"`
	LastRun     time.Time `json:"last_run,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
}

// Name tells an endpoint from the others of its source.
func (e Endpoint) Name() string { return strings.TrimSuffix(e.Path+" > "+e.Secondary, " > ") }

// The reference architecture leaves the words for a status open, so these take more than the starter's.
func (e Endpoint) succeeded() bool { return e.statusStarts("SUCCE", "OK", "COMPLETE") }
func (e Endpoint) failed() bool    { return e.statusStarts("FAIL", "ERROR") }
func (e Endpoint) isRunning() bool { return e.statusStarts("RUNNING") }
func (e Endpoint) isPartial() bool { return e.statusStarts("PARTIAL") }

func (e Endpoint) statusStarts(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(strings.ToUpper(e.Status), word) })
}

func (e Endpoint) isLoadedBy(task objects.Object) bool {
	return e.Source != "" && strings.EqualFold(e.Source, sourceOf(task))
}

func controlBeside(task objects.Object) objects.Object {
	return objects.Object{Kind: "TABLE", Database: task.Database, Schema: task.Schema, Name: "API_CONTROL"}
}

// readEndpoints takes whichever columns the table has.
func readEndpoints(ctx context.Context, session Session, control objects.Object) (endpoints []Endpoint, err error) {
	rows, err := session.Query(ctx, "SELECT * FROM "+control.FullName())
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", control.FullName(), err)
	}
	for _, r := range rows {
		e := Endpoint{
			Source: r["SOURCE_NAME"], Path: r["ENDPOINT"], Secondary: r["SECONDARY_ENDPOINT"], Table: r["DESTINATION_TABLE_NAME"],
			Enabled: r["ENABLED"] != "false", RunID: r["LAST_RUN_ID"], Status: r["LAST_RUN_STATUS"], Message: r["LAST_RUN_MESSAGE"],
			LastRun: timeIn(r, "LAST_RUN_TIME_UTC"), LastSuccess: timeIn(r, "LAST_SUCCESS_TIME_UTC"),
		}
		if watermark, isSet := r["DELTA_VALUE"]; isSet {
			e.Watermark = &watermark
		}
		if count, err := strconv.ParseInt(r["LAST_RUN_ROWS"], 10, 64); err == nil {
			e.Rows = &count
		}
		if e.LastSuccess.IsZero() && e.succeeded() {
			e.LastSuccess = e.LastRun
		}
		endpoints = append(endpoints, e)
	}
	slices.SortStableFunc(endpoints, func(a, b Endpoint) int {
		return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Path, b.Path), strings.Compare(a.Secondary, b.Secondary))
	})
	return endpoints, nil
}
