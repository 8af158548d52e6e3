//go:build cgo && unix

package ingestion

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRequestsHaveTheFormThatTheSettingsAskFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const since = "param: since, type: timestamp, key: at, lookback: 1 hour"
	stamped := func(at string) []string { return []string{`[{"id": 1, "at": ` + at + `}]`} }
	cases := map[string]struct {
		settings string
		replies  []string
		want     []string // over two runs
	}{
		"iso":     {"delta: {" + since + "}", stamped(`"2024-03-01T10:00:00.5+02:00"`), []string{"GET /iso", "GET /iso?since=2024-03-01T06:59:59Z"}},
		"local":   {"delta: {" + since + "}", stamped(`"2024-03-01 10:00:00"`), []string{"GET /local", "GET /local?since=2024-03-01T08:59:59"}},
		"millis":  {"delta: {format: epoch_ms, " + since + "}", stamped("1709287200123"), []string{"GET /millis", "GET /millis?since=1709283599123"}},
		"seconds": {"delta: {format: epoch, start: 2024-01-01, " + since + "}", stamped(`"1709287200.25"`), []string{"GET /seconds?since=1704067199", "GET /seconds?since=1709283599"}},
		"pattern": {
			`params: {tags: [a, b], all: true}, delta: {format: '%d/%m/%Y', template: 'at >= "{value}"', ` + since + "}", stamped(`"02/03/2024"`),
			[]string{"GET /pattern?all=true&tags=a&tags=b", `GET /pattern?all=true&tags=a&tags=b&since=at >= "01/03/2024"`},
		},
		"west": {
			"delta: {format: '%Y-%m-%d %H:%M', " + since + "}", stamped(`"2024-03-01T10:00:30.000-0800"`), []string{"GET /west", "GET /west?since=2024-03-01 09:00"},
		},
		"zoneless": {
			"records: r, delta: {" + since + "}, paging: {type: cursor, next: n, param: c}",
			[]string{`{"r": [{"id": 1, "at": "2024-03-01T10:00"}], "n": "x"}`, `{"r": [{"id": 2, "at": "2024-03-01T15:00"}]}`},
			[]string{"GET /zoneless", "GET /zoneless?c=x", "GET /zoneless?since=2024-03-01T08:59:59", "GET /zoneless?since=2024-03-01T13:59:59"},
		},
		"filters": {
			"body: {and: [{value: 0}]}, delta: {key: at, type: integer, param: and.0.value}", stamped("5"),
			[]string{`POST /filters {"and": [{"value": 0}]}`, `POST /filters {"and": [{"value": 4}]}`},
		},
		"export": {
			"records: r, paging: {type: cursor, next: n, param: c, last: end}",
			[]string{`{"r": [], "n": 1, "end": false}`, `{"r": [{"id": 1}], "n": 1, "end": true}`}, []string{"GET /export", "GET /export?c=1", "GET /export"},
		},
		"graph": {
			"body: {query: q}, records: data.nodes, paging: {type: cursor, next: data.end, more: data.more, param: variables.after}",
			[]string{`{"data": {"nodes": [], "end": "c1", "more": true}}`, `{"data": {"nodes": [{"id": 1}], "end": "c2", "more": false}}`},
			[]string{`POST /graph {"query": "q"}`, `POST /graph {"query": "q", "variables": {"after": "c1"}}`, `POST /graph {"query": "q"}`},
		},
		"search": {
			"body: {q: 1}, send_in: query, paging: {type: page, param: p, start: 0, recheck: false}", []string{`[{"id": 1}]`, "[]"},
			[]string{`POST /search?p=0 {"q": 1}`, `POST /search?p=1 {"q": 1}`, `POST /search?p=0 {"q": 1}`},
		},
		"guids": {
			`params: {$filter: a eq 1 or b eq 2}, paging: {type: odata, size: 2, literals: {id: "guid'{value}'"}}`, []string{`[{"id": "f'0"}]`, "[]"},
			[]string{
				"GET /guids?$filter=a eq 1 or b eq 2&$orderby=id&$top=2",
				"GET /guids?$filter=(a eq 1 or b eq 2) and (id gt guid'f''0')&$orderby=id&$top=2",
				"GET /guids?$filter=a eq 1 or b eq 2&$orderby=id&$top=2",
			},
		},
		"down": {
			"paging: {type: keyset, after: {before: id}, descending: true}", []string{`[{"id": 9}, {"id": 4}]`, "[]"},
			[]string{"GET /down", "GET /down?before=4", "GET /down"},
		},
		"feed": {
			"records: items, empty_on: [no_list], paging: {type: cursor, next: next, param: at}", []string{`{"items": [{"id": 1}], "next": 7}`, `{"next": 7}`},
			[]string{"GET /feed", "GET /feed?at=7", "GET /feed", "GET /feed?at=7"},
		},
	}
	var endpoints []string
	requests := map[string]*[]string{}
	for name, each := range cases {
		requests[name], endpoints = w.answer("/"+name, each.replies...), append(endpoints, plain(name, each.settings))
	}
	w.deploy(w.source("s", "", endpoints...))
	assert.Contains(t, w.run("s"), "Loaded 16 rows")
	assert.Contains(t, w.run("s"), "Loaded 0 rows")
	for name, each := range cases {
		assert.Equal(t, each.want, *requests[name])
	}
}

func TestAnAPIThatDoesNotFitItsSettingsIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const cursor, odata = "records: items, paging: {type: cursor, next: next, param: at", "paging: {type: odata}"
	cases := map[string][]string{ // the outcome, the settings, and the replies
		"loop":      {"FAILED .*repeats a page token", cursor + "}", `{"items": [], "next": "a"}`, `{"items": [], "next": "b"}`, `{"items": [], "next": "a"}`},
		"stuck":     {"FAILED .*repeats a page token", cursor + "}", `{"items": [{"id": 1}], "next": "a"}`},
		"lost":      {"FAILED .*there is more, but not where", cursor + ", more: more}", `{"items": [], "more": true}`},
		"misspelt":  {"SUCCEEDED read one page only, but the response has meta.next_page", cursor + "}", `{"items": [{"id": 1}], "meta": {"next_page": "a"}}`},
		"deaf":      {"FAILED .*the same page twice", "paging: {type: offset, param: skip}", `[{"id": 1}, {"id": 2}]`},
		"deaf_page": {"FAILED .*the same page twice", "paging: {type: page, param: p}", `[{"id": 1}, {"id": 2}]`},
		"unsorted":  {"FAILED .*does not filter and sort by id", odata, `[{"id": 2}, {"id": 1}]`},
		"by_text":   {"FAILED .*does not filter and sort by id", odata, `[{"id": "b"}, {"id": "a"}]`, `[{"id": "b"}]`},
		"no_filter": {"FAILED .*does not filter and sort by id", odata, `[{"id": 1}]`},
		"not_a_key": {"FAILED .*`primary_key` in sources.yml must", "", `[{"id": 1, "a": 1}, {"id": 1, "a": 2}]`},
		"no_key":    {"FAILED .*no value for id; it holds value", "", `{"value": [{"id": 1}]}`},
		"no_list":   {"FAILED .*no list at data.items; it holds data, errors", "records: data.items", `{"data": {"items": null}, "errors": []}`},
		"soft":      {"FAILED .*reports an error: .slow down", "empty_on: [no_list], " + cursor + "}", `{"items": [], "next": "a"}`, `{"error": "slow down"}`},
		"partial":   {"FAILED .*reports an error: .*timeout", "body: {query: q}, records: data", `{"data": [{"id": 1, "total": null}], "errors": ["timeout"]}`},
		"gap":       {"FAILED .*there is more, but its page is empty", "records: value, " + odata, `{"value": [], "@odata.nextLink": "x"}`},
		"has_more":  {"SUCCEEDED read one page only, but the response has has_more", cursor + "}", `{"items": [], "has_more": true}`},
		"html":      {"FAILED .*text/html.* is not JSON", "", "<html>Sign in</html>"},
		"cut_off":   {"FAILED .*is not JSON", "", `[{"id": 1}, {"id`},
		"huge":      {"FAILED .*larger than 64 MB", "", "[" + strings.Repeat(" ", 64<<20) + "]"},
		"not_time":  {"FAILED .*the at '17' is not a timestamp", "delta: {key: at, type: timestamp, param: since}", `[{"id": 1, "at": 17}]`},
		"no_delta":  {"SUCCEEDED some records have no at, so every run reads all", "delta: {key: at, type: integer, param: since}", `[{"id": 1}]`},
	}
	var endpoints []string
	for name, each := range cases {
		w.answer("/"+name, each[2:]...)
		endpoints = append(endpoints, plain(name, each[1]))
	}
	w.HandleFunc("/gone", func(reply http.ResponseWriter, request *http.Request) {
		reply.Header().Set("Link", `<?a>; rel="prev", <?b;c>; cursor="YQ==, <"; rel="last next"`)
		if request.URL.RawQuery == "b;c" {
			reply.WriteHeader(http.StatusGone)
		}
		fmt.Fprint(reply, "[]")
	})
	w.deploy(w.source("s", "", append(endpoints, plain("gone", "empty_on: [410], paging: {type: link_header}"))...))
	w.fail("s")
	assert.Contains(t, w.state("s.gone", "LAST_RUN_MESSAGE"), "HTTP 410 for a page that the one before it named")
	for name, each := range cases {
		assert.Regexp(t, "^"+each[0], w.state("s."+name, "LAST_RUN_STATUS, LAST_RUN_MESSAGE"))
	}
	assert.Contains(t, w.state("s.by_text", "STATE"), `"scan": null`, "a position that a wrong order led to is dropped")
}
