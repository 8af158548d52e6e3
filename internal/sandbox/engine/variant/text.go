package variant

import (
	"iter"
	"slices"
	"strings"
)

// The functions here work on text. Building a large value only to print it, or a part of it, takes many times longer.

// Normalise returns Canonical of what Parse reads. It reports false for all but plain, valid JSON.
func Normalise(text string) (string, bool) {
	n := normaliser{reader: reader{text: text}, writer: writer{out: make([]byte, 0, len(text)), floatDigits: -1}}
	n.copyValue(0)
	if n.peek(); n.err != nil || n.at < len(text) {
		return "", false
	}
	return string(n.out), true
}

type normaliser struct {
	reader
	writer
	members []member // of the objects that are open
	spare   []byte
}

// member is the stretch of the output that holds a key and its value.
type member struct {
	key        string
	start, end int
}

func (n *normaliser) copyValue(depth int) {
	switch next := n.peek(); {
	case depth > maxDepth:
		n.stop(ErrDoubtful)
	case next == '"':
		n.copyString()
	case n.accept('{'):
		n.copyObject(depth + 1)
	case n.accept('['):
		n.copyList("[", ']', func() { n.copyValue(depth + 1) })
	default:
		n.copyScalar(n.word())
	}
}

func (n *normaliser) copyList(opener string, closer byte, item func()) {
	n.write(opener)
	if !n.accept(closer) {
		for item(); n.accept(','); item() {
			n.write(",")
		}
		if !n.accept(closer) {
			n.stop(ErrDoubtful)
		}
	}
	n.out = append(n.out, closer)
}

func (n *normaliser) copyString() string {
	start := n.at
	for i := start + 1; i < len(n.text) && n.text[i] >= ' ' && n.text[i] != '\\'; i++ {
		if n.text[i] == '"' {
			n.at = i + 1
			n.write(n.text[start:n.at])
			return n.text[start+1 : i]
		}
	}
	decoded := n.quoted()
	n.quote(decoded)
	return decoded
}

func (n *normaliser) copyScalar(word string) {
	if word == "null" || word == "true" || word == "false" || isCanonicalDecimal(word) {
		n.write(word)
	} else if value := n.scalar(word); value != nil {
		n.writer.value(value, 0)
	} else {
		n.stop(ErrDoubtful)
	}
}

func isCanonicalDecimal(word string) bool {
	isDigits := func(text string) bool {
		return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	}
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(word, "-"), ".")
	return len(word) <= maxDigits && word != "-0" && isDigits(whole) && (whole == "0" || whole[0] != '0') &&
		(!hasPoint || isDigits(fraction) && !strings.HasSuffix(fraction, "0"))
}

func (n *normaliser) copyObject(depth int) {
	outer, start := len(n.members), len(n.out)+1
	n.copyList("{", '}', func() {
		m := member{start: len(n.out)}
		if n.peek() == '"' {
			m.key = n.copyString()
		}
		if len(n.out) == m.start || !n.accept(':') {
			n.stop(ErrDoubtful)
		}
		n.write(":")
		n.copyValue(depth)
		m.end = len(n.out)
		n.members = append(n.members, m)
	})
	members := n.members[outer:]
	n.members = n.members[:outer]
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	n.spare = n.spare[:0]
	for i, m := range members {
		if i > 0 {
			n.spare = append(n.spare, ',')
			if m.key == members[i-1].key {
				n.stop(ErrDoubtful)
			}
		}
		n.spare = append(n.spare, n.out[m.start:m.end]...)
	}
	copy(n.out[start:], n.spare)
}

// Elements yields the elements of an array in canonical text, but for those that are undefined. Other values have none.
func Elements(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if !strings.HasPrefix(text, "[") {
			return
		}
		for i, at := 0, 1; at < len(text)-1; i++ {
			end := endOfValue(text, at)
			if element := text[at:end]; element != "undefined" && !yield(i, element) {
				return
			}
			at = end + 1
		}
	}
}

// Members yields the keys and values of an object in canonical text, in order. Other values have none.
func Members(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if !strings.HasPrefix(text, "{") {
			return
		}
		for r := (reader{text: text, at: 1}); r.at < len(text)-1; {
			key := r.quoted()
			end := endOfValue(text, r.at+1)
			if !yield(key, text[r.at+1:end]) {
				return
			}
			r.at = end + 1
		}
	}
}

// endOfValue finds the comma or bracket after the value that starts at an offset.
func endOfValue(text string, at int) int {
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return len(text)
}
