package engine

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snowship/snowship/internal/sandbox/engine/variant"
)

var variantRoutines = map[string]routine{
	"PARSE_JSON": {params: "t", returns: givesVariant, run: func(in invocation) any { return readJSON(in.text(0)) }},
	"TRY_PARSE_JSON": {params: "t", returns: givesVariant, run: func(in invocation) any {
		return orNull(func() any { return readJSON(in.text(0)) })
	}},
	"TO_JSON":  {params: "v", returns: givesText, run: func(in invocation) any { return variant.Compact(in.args[0].json()) }},
	"TYPEOF":   {params: "v", returns: givesText, run: func(in invocation) any { return variantType(in.args[0].json()) }},
	"GET":      {params: "sx", returns: givesVariant, run: get},
	"GET_PATH": {params: "st", returns: givesVariant, run: func(in invocation) any { return jsonText(in.text(0)).follow(in.text(1)).datum() }},
	"JSON_EXTRACT_PATH_TEXT": {params: "tt", returns: givesText, run: func(in invocation) any {
		return convert(jsonText(newDatum(readJSON(in.text(0)), TypeOf(Variant)).text).follow(in.text(1)).datum(), in.result, in.zone)
	}},
	"STRIP_NULL_VALUE": {params: "v", returns: givesVariant, run: func(in invocation) any {
		return datum{text: in.text(0), null: in.text(0) == "null"}
	}},
	"IS_NULL_VALUE": isVariant("NULL_VALUE"),
	"IS_OBJECT":     isVariant("OBJECT"),
	"IS_ARRAY":      isVariant("ARRAY"),
	"IS_BOOLEAN":    isVariant("BOOLEAN"),
	"IS_VARCHAR":    isVariant("VARCHAR"),
	"IS_INTEGER":    isVariant("INTEGER"),

	"OBJECT_CONSTRUCT":           {params: "?x*", returns: givesObject, seesNull: true, run: func(in invocation) any { return construct(in, nil) }},
	"OBJECT_CONSTRUCT_KEEP_NULL": {params: "?x*", returns: givesObject, seesNull: true, run: func(in invocation) any { return construct(in, variant.Null{}) }},
	"OBJECT_INSERT":              {params: "otx?l", returns: givesObject, seesNull: true, run: objectInsert},
	"OBJECT_KEYS": {params: "o", returns: givesArray, run: func(in invocation) any {
		return mapped(slices.Sorted(maps.Keys(in.object(0))), func(key string) any { return key })
	}},
	"OBJECT_DELETE": {params: "ot*", returns: givesObject, run: func(in invocation) any {
		object := in.object(0)
		for _, key := range in.args[1:] {
			delete(object, key.text)
		}
		return object
	}},

	"ARRAY_CONSTRUCT": {params: "?x*", returns: givesArray, seesNull: true, run: func(in invocation) any { return in.variants() }},
	"ARRAY_CONSTRUCT_COMPACT": {params: "?x*", returns: givesArray, seesNull: true, run: func(in invocation) any {
		return slices.DeleteFunc(in.variants(), func(element any) bool { return element == nil })
	}},
	"ARRAY_CAT":       {params: "aa", returns: givesArray, run: func(in invocation) any { return append(in.array(0), in.array(1)...) }},
	"ARRAY_TO_STRING": {params: "at", returns: givesText, run: arrayToString},
	"ARRAY_CONTAINS":  {params: "va", returns: givesBoolean, seesNull: true, run: arrayContains},
	"ARRAY_SIZE": {params: "s", returns: givesCount, run: func(in invocation) any {
		if array, ok := in.args[0].json().([]any); ok {
			return len(array)
		}
		return nil
	}},
	"ARRAY_APPEND": {params: "ax", returns: givesArray, seesNull: true, run: func(in invocation) any {
		if in.args[0].null {
			return nil
		}
		return append(in.array(0), toVariant(in.args[1], in.zone))
	}},

	"sort key":        {run: func(in invocation) any { return sortKey(in.args[0]) }},
	"compare numbers": {run: compareNumbers},
	"object from members": {run: func(in invocation) any {
		object := map[string]any{}
		for _, member := range in.array(0) {
			for key, value := range member.(map[string]any) {
				insertMember(object, key, value)
			}
		}
		return object
	}},
}

func (in invocation) object(i int) map[string]any { return in.args[i].json().(map[string]any) }
func (in invocation) array(i int) []any           { return in.args[i].json().([]any) }

func (in invocation) variants() []any {
	return mapped(in.args, func(d datum) any { return toVariant(d, in.zone) })
}

func variantType(value any) string {
	switch v := value.(type) {
	case bool:
		return "BOOLEAN"
	case variant.Decimal:
		if strings.Contains(string(v), ".") {
			return "DECIMAL"
		}
		return "INTEGER"
	case float64:
		return "DOUBLE"
	case string:
		return "VARCHAR"
	case []any:
		return "ARRAY"
	case map[string]any:
		return "OBJECT"
	}
	return "NULL_VALUE"
}

func isVariant(typeName string) routine {
	return routine{params: "v", returns: givesBoolean, run: func(in invocation) any { return variantType(in.args[0].json()) == typeName }}
}

// jsonText is a variant's canonical text, or "" for SQL's NULL.
type jsonText string

func (s jsonText) datum() datum { return datum{typ: TypeOf(Variant), text: string(s), null: s == ""} }

func readJSON(text string) any {
	if canonical, isPlain := variant.Normalise(text); isPlain {
		return jsonText(canonical).datum()
	}
	return parseJSON(text)
}

func (s jsonText) member(wanted string) jsonText {
	for key, value := range variant.Members(string(s)) {
		if key == wanted {
			return jsonText(value)
		}
	}
	return ""
}

func (s jsonText) element(index int) jsonText {
	if index < 0 {
		decline("the array index %d", index)
	}
	for i, element := range variant.Elements(string(s)) {
		if i == index {
			return jsonText(element)
		}
	}
	return ""
}

func get(in invocation) any {
	key := in.args[1]
	if key.typ.Base == Variant {
		key = unwrap(key)
	}
	if key.typ.Base == Text {
		return jsonText(in.text(0)).member(key.text).datum()
	}
	return jsonText(in.text(0)).element(key.int()).datum()
}

var pathStep = regexp.MustCompile(`^(?:\.?([\pL_][\pL\d_$]*)|\.?"([^"]+)"|\['([^']+)'\]|\[(\d{1,9})\])`)

func (s jsonText) follow(path string) jsonText {
	for rest := path; rest != ""; {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil {
			decline("the path '%s'", path)
		}
		if index, err := strconv.Atoi(step[4]); err == nil {
			s = s.element(index)
		} else {
			s = s.member(step[1] + step[2] + step[3])
		}
		rest = rest[len(step[0]):]
	}
	return s
}

func insertMember(object map[string]any, key string, value any) {
	if _, repeated := object[key]; repeated {
		duplicateKey.raise(key)
	}
	if value != nil {
		object[key] = value
	}
}

func construct(in invocation, null any) any {
	if len(in.args)%2 != 0 {
		decline("OBJECT_CONSTRUCT with a key that has no value")
	}
	object := map[string]any{}
	for pair := range slices.Chunk(in.variants(), 2) {
		key, isText := pair[0].(string)
		if pair[1] == nil {
			pair[1] = null
		}
		if isText {
			insertMember(object, key, pair[1])
		} else if pair[0] != nil {
			decline("an object key that is not text")
		}
	}
	return object
}

func objectInsert(in invocation) any {
	if in.args[0].null || in.args[1].null {
		return in.args[0]
	}
	object := in.object(0)
	if in.textOr(3, "") == "true" {
		delete(object, in.text(1))
	}
	insertMember(object, in.text(1), toVariant(in.args[2], in.zone))
	return object
}

func arrayToString(in invocation) any {
	return join(mapped(in.array(0), func(element any) datum {
		if element == (variant.Null{}) {
			decline("ARRAY_TO_STRING of a JSON null")
		}
		return convert(newDatum(element, TypeOf(Variant)), TypeOf(Text), in.zone)
	}), in.text(1))
}

func arrayContains(in invocation) any {
	if in.args[1].null {
		return nil
	}
	wanted := variant.Canonical(in.args[0].json())
	found := slices.Contains(mapped(in.array(1), variant.Canonical), wanted)
	if !found && in.args[0].null {
		return nil
	}
	return found
}

// compareNumbers compares a number with one in a variant, whose scale is not known beforehand.
func compareNumbers(in invocation) any {
	for i, arg := range in.args {
		if arg.typ.Base != Variant {
			continue
		}
		if in.args[i] = unwrap(arg); !in.args[i].typ.isNumeric() {
			decline("comparing a number with a VARIANT that holds none; cast the VARIANT")
		}
	}
	return in.args[0].rat().Cmp(in.args[1].rat())
}
