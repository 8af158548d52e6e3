package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// query is a request's $filter, $orderby, $skip and $top.
type query struct {
	filter    condition
	order     []ordering
	skip, top int
}

type condition func(record) bool

type ordering struct {
	field     string
	direction int
}

func parseQuery(values url.Values) (q query, err error) {
	q = query{filter: func(record) bool { return true }, top: math.MaxInt}
	for name := range values {
		switch text := values.Get(name); {
		case name == "$filter":
			q.filter, err = parseFilter(text)
		case name == "$orderby":
			q.order, err = parseOrder(text)
		case name == "$top":
			q.top, err = parseCount(text)
		case name == "$skip":
			q.skip, err = parseCount(text)
		case strings.HasPrefix(name, "$"):
			err = fmt.Errorf("the sandbox's demo API takes only $filter, $orderby, $skip and $top")
		}
		if err != nil {
			return q, fmt.Errorf("%s: %w", name, err)
		}
	}
	return q, nil
}

func (q query) apply(all []record) []record {
	found := slices.DeleteFunc(slices.Clone(all), func(r record) bool { return !q.filter(r) })
	slices.SortStableFunc(found, func(a, b record) int {
		for _, by := range q.order {
			if order := compare(a[by.field], b[by.field]); order != 0 {
				return order * by.direction
			}
		}
		return 0
	})
	found = found[min(q.skip, len(found)):]
	return found[:min(q.top, len(found))]
}

// compare takes two values of one field, and puts null first.
func compare(a, b any) int {
	switch x, isNumber := a.(json.Number); {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	case isNumber:
		first, _ := x.Float64() // the API's numbers are small
		second, _ := b.(json.Number).Float64()
		return cmp.Compare(first, second)
	}
	return strings.Compare(a.(string), b.(string))
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a count", text)
	}
	return n, nil
}

// sample has a value in every field.
var sample = employee(1, 1)

func parseOrder(text string) (order []ordering, err error) {
	for item := range strings.SplitSeq(text, ",") {
		field, word, _ := strings.Cut(strings.TrimSpace(item), " ")
		direction := map[string]int{"": 1, "asc": 1, "desc": -1}[strings.TrimSpace(word)]
		if sample[field] == nil || direction == 0 {
			return nil, fmt.Errorf("%q is not a field, with or without asc or desc", item)
		}
		order = append(order, ordering{field, direction})
	}
	return order, nil
}

var (
	filterToken = regexp.MustCompile(`'(?:[^']|'')*'|[()]|[^\s()]+`)
	numeral     = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	// operators holds the results of compare that each one accepts.
	operators = map[string][]int{"eq": {0}, "ne": {-1, 1}, "gt": {1}, "ge": {0, 1}, "lt": {-1}, "le": {-1, 0}}
)

// filterParser reads nothing more after its first error.
type filterParser struct {
	tokens []string
	err    error
}

func parseFilter(text string) (condition, error) {
	p := &filterParser{tokens: filterToken.FindAllString(text, -1)}
	filter := p.anyOf()
	if len(p.tokens) > 0 {
		p.fail("and, or or the end", p.next())
	}
	return filter, p.err
}

func (p *filterParser) fail(wanted, found string) {
	p.err, p.tokens = cmp.Or(p.err, fmt.Errorf("expected %s, but found %q", wanted, found)), nil
}

func (p *filterParser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *filterParser) accept(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() != ""
}

func (p *filterParser) anyOf() condition {
	left := p.allOf()
	if !p.accept("or") {
		return left
	}
	right := p.anyOf()
	return func(r record) bool { return left(r) || right(r) }
}

func (p *filterParser) allOf() condition {
	left := p.comparison()
	if !p.accept("and") {
		return left
	}
	right := p.allOf()
	return func(r record) bool { return left(r) && right(r) }
}

func (p *filterParser) comparison() condition {
	if p.accept("(") {
		inner := p.anyOf()
		if token := p.next(); token != ")" {
			p.fail(")", token)
		}
		return inner
	}
	field, operator, literal := p.next(), p.next(), p.next()
	_, isNumeric := sample[field].(json.Number)
	var value any
	switch {
	case sample[field] == nil:
		p.fail("a field", field)
	case operators[operator] == nil:
		p.fail("eq, ne, gt, ge, lt or le", operator)
	case literal == "null":
	case isNumeric && numeral.MatchString(literal):
		value = json.Number(literal)
	case !isNumeric && len(literal) > 1 && strings.HasPrefix(literal, "'") && strings.HasSuffix(literal, "'"):
		value = strings.ReplaceAll(literal[1:len(literal)-1], "''", "'")
	default:
		p.fail("a value for "+field, literal)
	}
	return func(r record) bool {
		if (r[field] == nil) != (value == nil) { // null is neither more nor less than a value
			return operator == "ne"
		}
		return slices.Contains(operators[operator], compare(r[field], value))
	}
}
