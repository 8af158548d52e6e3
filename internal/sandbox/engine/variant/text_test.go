package variant

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// jsonish draws JSON with odd spellings, repeated keys and, now and then, a mistake.
func jsonish(t *rapid.T, depth int) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	list := func(item func() string) string {
		items := make([]string, rapid.IntRange(0, 4).Draw(t, ""))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, pick(",", ",", ",", " ,\n", ",", ",", ",,", " "))
	}
	texts := strings.Fields(`"" "a" "b" "\u0061" "a\"" "\\" "é\n" "],{" "\ud83d\ude00" "\/" "Z" 'c'`)
	switch kind := rapid.IntRange(0, 3).Draw(t, ""); {
	case depth > 0 && kind == 0:
		return "[" + list(func() string { return jsonish(t, depth-1) }) + "]"
	case depth > 0 && kind == 1:
		return "{" + list(func() string { return pick(texts...) + pick(":", " : ") + jsonish(t, depth-1) }) + "}"
	case kind == 2:
		return pick(texts...)
	}
	return pick(strings.Fields("0 -0 7 -0.5 1.50 007 1. .5 1e3 -0.0 true NULL null undefined nan x " + strings.Repeat("9", 38) + " " + strings.Repeat("9", 39))...)
}

func TestTextAgreesWithValues(t *testing.T) {
	normalised := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			text := jsonish(t, 3)
			value, err := Parse(text)
			canonical := Canonical(value)
			if quick, ok := Normalise(text); ok {
				require.NoError(t, err, text)
				require.Equal(t, canonical, quick, text)
				normalised++
			}
			if err != nil {
				continue
			}
			want, got := map[any]string{}, map[any]string{}
			array, _ := value.([]any)
			for i, element := range array {
				if element != nil {
					want[i] = Canonical(element)
				}
			}
			object, _ := value.(map[string]any)
			for key, member := range object {
				want[key] = Canonical(member)
			}
			for i, element := range Elements(canonical) {
				got[i] = element
			}
			for key, member := range Members(canonical) {
				got[key] = member
			}
			require.Equal(t, want, got, text)
		}
	})
	require.Positive(t, normalised)
}
