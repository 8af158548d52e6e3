package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// printBlock prints text that came from an account. The gutter keeps its further lines from passing for snowship's
// own, or for commands to a CI runner.
func printBlock(w io.Writer, first, indent, text string) {
	for i, line := range strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n") {
		if i > 0 {
			first = indent + "| "
		}
		fmt.Fprintln(w, strings.TrimRight(first+printable(line), " "))
	}
}

// Foreign returns text from an account as printBlock shows it, for use in an error.
func Foreign(text string) string {
	var block strings.Builder
	printBlock(&block, "", "", text)
	return strings.TrimSuffix(block.String(), "\n")
}

// inertJSON also escapes the control characters that JSON allows, and that a terminal would act on.
func inertJSON(value any) ([]byte, error) {
	var encoded, inert bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range encoded.String() {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&inert, `\u%04x`, r)
		} else {
			inert.WriteRune(r)
		}
	}
	return inert.Bytes(), nil
}

func printNotes(o *Output, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(o.stdout, printable(note))
	}
}
