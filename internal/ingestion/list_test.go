//go:build cgo && unix

package ingestion

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// pagings says how sources.yml describes each way in which a list can be read.
var pagings = map[string]string{
	"odata":       "",
	"keyset":      ", after: {after_rev: rev, after_id: id}",
	"by_id":       ", after: {after_id: id}",
	"cursor":      ", next: meta.cursor, param: cursor",
	"next_url":    ", next: '@odata.nextLink'",
	"link_header": "",
	"offset":      ", param: offset",
	"page":        ", param: page",
	"single":      "",
}

// row's rev is a counter or a Unix time; 0 stands for null. Its note differs in each version.
type row struct {
	id, rev int
	note    string
}

// list is a collection behind an API.
type list struct {
	mu       sync.Mutex
	rows     []row // in the order in which they are listed, unless a request asks for another
	clock    int   // the last rev given out, and the Date header
	isTime   bool
	asText   bool // numbers are sent as JSON strings
	noSort   bool // $orderby is ignored
	pageCap  int
	requests int
	sent     int                // records
	before   func(l *list) bool // is called with each request; false answers 500
}

const newYear = 1_767_225_600

// newList has n rows, whose revs lie so far above the clock's start.
func newList(n int, isTime bool, rev func(id int) int) *list {
	l, start := &list{isTime: isTime}, 0
	if isTime {
		start = newYear
	}
	for id := 1; id <= n; id++ {
		l.rows = append(l.rows, row{id, start + rev(id), "first"})
		l.clock = max(l.clock, start+rev(id))
	}
	return l
}

func byID(id int) int { return id }

func (l *list) tick() int {
	l.clock++
	return l.clock
}

// add appends n rows, with the rev that a function gives or the next ones.
func (l *list) add(n int, rev func() int) {
	next := 1
	for _, each := range l.rows {
		next = max(next, each.id+1)
	}
	for id := next; id < next+n; id++ {
		l.rows = append(l.rows, row{id, rev(), fmt.Sprint("added at ", l.clock)})
	}
}

func (l *list) update(index int) {
	l.rows[index].rev = l.tick()
	l.rows[index].note = fmt.Sprint("changed at ", l.clock)
}

func (l *list) snapshot() []row {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.rows)
}

// endpoint serves a list, and returns its entry in sources.yml. delta adds to the settings of that name.
func (w *world) endpoint(name string, l *list, paging string, size int, delta string) string {
	if _, pattern := w.Handler(&http.Request{Method: "GET", URL: &url.URL{Path: "/" + name}}); pattern == "" {
		w.HandleFunc("/"+name, func(reply http.ResponseWriter, request *http.Request) { l.serve(paging, reply, request) })
	}
	settings := strings.Replace(paging, "by_id", "keyset", 1) + pagings[paging]
	if paging != "single" {
		settings += fmt.Sprintf(", size: %d", size)
	}
	if paging != "odata" {
		delta += ", param: since"
	}
	if paging != "odata" && paging != "single" {
		settings += ", size_param: limit"
	}
	kind := map[bool]string{true: "timestamp", false: "integer"}[l.isTime]
	return fmt.Sprintf("path: '/%s', table: %[1]s, records: value, primary_key: id, delta: {key: rev, type: %s%s}, paging: {type: %s}", name, kind, delta, settings)
}

func (l *list) serve(paging string, reply http.ResponseWriter, request *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.requests++; l.before != nil && !l.before(l) {
		http.Error(reply, "broken", http.StatusInternalServerError)
		return
	}
	query := request.URL.Query()
	rows := l.selected(paging, query)
	size := cmp.Or(number(query.Get("$top")), number(query.Get("limit")), len(rows))
	size = min(size, cmp.Or(l.pageCap, size))
	rows = rows[min(len(rows), number(query.Get("offset"))+max(number(query.Get("page"))-1, 0)*size):]
	body := map[string]any{}
	if len(rows) > size {
		rows = rows[:size]
		query.Set("cursor", strconv.Itoa(rows[size-1].id))
		next := request.URL.Path + "?" + query.Encode()
		switch paging {
		case "cursor":
			body["meta"] = map[string]string{"cursor": query.Get("cursor")}
		case "next_url":
			body["@odata.nextLink"] = "http://" + request.Host + next
		case "link_header":
			reply.Header().Set("Link", fmt.Sprintf(`</elsewhere>; rel="first", <%s>; rel="next"`, next))
		}
	}
	records := []any{}
	for _, each := range rows {
		records = append(records, l.record(each))
	}
	l.sent += len(records)
	body["value"] = records
	if l.isTime {
		reply.Header().Set("Date", time.Unix(int64(l.tick()), 0).UTC().Format(http.TimeFormat))
	}
	_ = json.NewEncoder(reply).Encode(body)
}

func (l *list) selected(paging string, query url.Values) []row {
	filter := strings.NewReplacer(" eq ", "==", " ne ", "!=", " gt ", ">", " ge ", ">=", " and ", "&&", " or ", "||", "null", "0").
		Replace(cmp.Or(query.Get("$filter"), "id gt 0"))
	if query.Has("since") {
		filter += "&& rev > " + query.Get("since") // exclusive, as in many APIs
	}
	if query.Has("undated") {
		filter += "&& rev == 0"
	}
	if query.Has("after_rev") {
		filter += fmt.Sprintf("&& (rev > %s || rev == %[1]s && id > %s)", query.Get("after_rev"), query.Get("after_id"))
	} else if query.Has("after_id") {
		filter += "&& id > " + query.Get("after_id")
	}
	condition, err := parser.ParseExpr(isoTime.ReplaceAllStringFunc(strings.ReplaceAll(filter, "'", ""), unixTime))
	if err != nil {
		panic(err)
	}
	rows := slices.Clone(l.rows)
	if query.Has("cursor") { // the id of the last row that was sent
		rows = rows[slices.IndexFunc(rows, func(r row) bool { return r.id == number(query.Get("cursor")) })+1:]
	}
	matches := compile(condition)
	rows = slices.DeleteFunc(rows, func(r row) bool { return !matches(r) })
	switch order := query.Get("$orderby"); {
	case l.noSort:
	case order == "rev,id" || paging == "keyset":
		slices.SortFunc(rows, func(a, b row) int { return cmp.Or(a.rev-b.rev, a.id-b.id) })
	case order == "id" || paging == "by_id":
		slices.SortFunc(rows, func(a, b row) int { return a.id - b.id })
	}
	return rows
}

func (l *list) record(r row) map[string]any {
	record := map[string]any{"id": r.id, "rev": r.rev, "note": r.note}
	switch {
	case r.rev == 0:
		record["rev"] = nil
	case l.isTime: // with an offset and seven decimals, as .NET writes it
		record["rev"] = time.Unix(int64(r.rev), 0).In(time.FixedZone("", 8*3600)).Format("2006-01-02T15:04:05.0000000Z07:00")
	case l.asText:
		record["id"], record["rev"] = strconv.Itoa(r.id), strconv.Itoa(r.rev)
	}
	return record
}

var isoTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|\+08:00)`)

func unixTime(text string) string {
	moment, _ := time.Parse(time.RFC3339, text)
	return strconv.FormatInt(moment.Unix(), 10)
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// compile gives a filter in Go's syntax OData's meaning: null is neither above nor below anything.
func compile(expression ast.Expr) func(row) bool {
	e := ast.Unparen(expression).(*ast.BinaryExpr)
	if e.Op == token.LAND || e.Op == token.LOR {
		left, right := compile(e.X), compile(e.Y)
		if e.Op == token.LAND {
			return func(r row) bool { return left(r) && right(r) }
		}
		return func(r row) bool { return left(r) || right(r) }
	}
	isID, operand := e.X.(*ast.Ident).Name == "id", number(e.Y.(*ast.BasicLit).Value)
	return func(r row) bool {
		value := r.rev
		if isID {
			value = r.id
		}
		switch e.Op {
		case token.EQL:
			return value == operand
		case token.NEQ:
			return value != operand
		}
		return value != 0 && (value > operand || e.Op == token.GEQ && value == operand)
	}
}
