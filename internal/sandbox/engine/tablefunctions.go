package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snowship/snowship/internal/sandbox/engine/syntax"
	"github.com/snowship/snowship/internal/sandbox/engine/variant"
)

// generatorRow names the hidden column that SEQ4 reads.
const generatorRow = "\x00row"

// tableFunction compiles TABLE(...). rowNumber is the column, if any, that numbers the rows to its left.
func (e env) tableFunction(node *syntax.Call, rowNumber string) relation {
	sequence := compose(TypeOf(Number), "CAST(%s AS DECIMAL(38,0))", expr{sql: cmp.Or(rowNumber, "1"), traits: perRow})
	switch name := node.Name.String(); {
	case node.Over != nil:
		decline("a table function with OVER")
	case name == "FLATTEN":
		return e.flatten(e.namedArguments(node, "INPUT", "PATH", "OUTER", "RECURSIVE", "MODE"), sequence)
	case name == "SPLIT_TO_TABLE":
		r := e.flatten(map[string]expr{"INPUT": e.builtin("SPLIT", e.exprs(node.Args)...)}, sequence)
		r.fields = []field{
			r.fields[0],
			{name: "INDEX", expr: e.builtin("+", r.fields[3].expr, intConstant(1))},
			{name: "VALUE", expr: e.cast(r.fields[4].expr, TypeOf(Text))},
		}
		return r
	case name == "GENERATOR" && len(node.Args) == 1:
		rows := e.count(e.namedArguments(node, "ROWCOUNT")["ROWCOUNT"])
		row := field{name: generatorRow, qualified: true, expr: expr{typ: numberType(19, 0)}}
		return e.rename(fmt.Sprintf("(SELECT CAST(range AS DECIMAL(38,0)) FROM range(%d))", rows), []field{row})
	}
	e.declineWords(node, 0)
	args := make([]Argument, len(node.Args))
	for i, arg := range node.Args {
		args[i].Name = node.ArgNames[i]
		if value := e.expr(arg); !e.outlining || value.known != nil {
			args[i].Value = e.evaluate(value).value()
		}
	}
	found, err := e.scope.TableFunction(node.Name, args)
	check(err)
	if found == nil {
		decline("the table function %s", node.Name)
	}
	e.cannotRun(found.Unrunnable)
	return e.rows(*found.Rows)
}

func (e env) namedArguments(node *syntax.Call, parameters ...string) map[string]expr {
	checkArity(node.Name.String(), len(node.Args), 1, len(parameters))
	args := map[string]expr{}
	for i, arg := range node.Args {
		name := cmp.Or(node.ArgNames[i], parameters[i])
		if !slices.Contains(parameters, name) {
			decline("the argument %s of %s", name, node.Name)
		}
		args[name] = e.expr(arg)
	}
	return args
}

// A routine returns FLATTEN's rows as one text, which DuckDB splits. Canonical JSON holds neither separator.
const (
	rowSeparator  = "\x1e"
	cellSeparator = "\x1f"
)

func (e env) flatten(args map[string]expr, sequence expr) relation {
	option := func(name string, letter byte, absent string) expr {
		return e.argument("FLATTEN", letter, cmp.Or(args[name], textConstant(absent)))
	}
	input, path, recursive := reusable(option("INPUT", 's', "")), option("PATH", 't', ""), option("RECURSIVE", 'l', "false")
	rows := e.apply("flatten", TypeOf(Text), input, path, option("OUTER", 'l', "false"), recursive, option("MODE", 't', "BOTH"))
	row := e.newField("a column of FLATTEN", TypeOf(Text)).expr
	cell := func(n int) expr {
		return compose(TypeOf(Variant), "nullif(split_part(%s, '"+cellSeparator+"', "+strconv.Itoa(n)+"), '')", row)
	}
	this := cell(5)
	if e.evaluate(recursive).text != "true" {
		this = e.builtin("GET_PATH", input, path) // too large to repeat in every row
	}
	present := compose(TypeOf(Boolean), "(%s IS NOT NULL)", row)
	return relation{
		sql: fmt.Sprintf("(SELECT unnest(string_split(%s, '%s')) AS %s) AS %s", rows.sql, rowSeparator, row.sql, e.newID("")),
		fields: []field{
			{name: "SEQ", expr: e.choose([]expr{present}, []expr{sequence})},
			{name: "KEY", expr: e.cast(cell(1), TypeOf(Text))},
			{name: "PATH", expr: e.cast(cell(2), TypeOf(Text))},
			{name: "INDEX", expr: compose(TypeOf(Number), "CAST(%s AS DECIMAL(38,0))", cell(3))},
			{name: "VALUE", expr: cell(4)},
			{name: "THIS", expr: e.choose([]expr{present}, []expr{this})},
		},
	}
}

var flattenRoutines = map[string]routine{
	"flatten": {seesNull: true, run: func(in invocation) any {
		f := flattener{recursive: in.text(3) == "true", mode: strings.ToUpper(in.text(4))}
		if !slices.Contains([]string{"BOTH", "ARRAY", "OBJECT"}, f.mode) {
			decline("the FLATTEN mode %s", f.mode)
		}
		f.expand(string(jsonText(in.text(0)).follow(in.text(1))), in.text(1))
		if len(f.rows) > 0 {
			return strings.Join(f.rows, rowSeparator)
		}
		if in.text(2) == "true" {
			return cellSeparator + variant.Canonical(in.text(1))
		}
		return nil
	}},
}

type flattener struct {
	recursive bool
	mode      string
	rows      []string
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (f *flattener) expand(container, path string) {
	var this string
	if f.recursive {
		this = container
	}
	emit := func(key, path, index, value string) {
		f.rows = append(f.rows, strings.Join([]string{key, variant.Canonical(path), index, value, this}, cellSeparator))
		if f.recursive {
			f.expand(value, path)
		}
	}
	if f.mode != "OBJECT" {
		for i, element := range variant.Elements(container) {
			emit("", fmt.Sprintf("%s[%d]", path, i), strconv.Itoa(i), element)
		}
	}
	if f.mode != "ARRAY" {
		for key, value := range variant.Members(container) {
			step := "['" + key + "']"
			if plainKey.MatchString(key) {
				step = "." + key
			}
			emit(variant.Canonical(key), strings.TrimPrefix(path+step, "."), "", value)
		}
	}
}
