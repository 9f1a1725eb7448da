package jinja

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf16"
)

// A jsonWriter is Python's json.dumps with its options.
type jsonWriter struct {
	*render
	ascii, sorted, indented bool
	indent, comma, colon    string
}

var jsonNonFinite = strings.NewReplacer("inf", "Infinity", "nan", "NaN")

// toJSON is transformers' tojson, whose first argument is ensure_ascii and which escapes no HTML.
func toJSON(r *render, v value, a arguments) value {
	p := a.bind(0, "ensure_ascii", "indent", "separators", "sort_keys")
	w := jsonWriter{render: r, ascii: truth(p[0]), sorted: truth(p[3]), comma: ", ", colon: ": "}
	if given(p[1]) {
		w.indented, w.indent, w.comma = true, r.indentation(p[1]), ","
	}
	if given(p[2]) {
		separators := r.unpack(p[2], 2)
		w.comma, w.colon = asString(separators[0]), asString(separators[1])
	}
	return r.build(func() { w.value(v, 0) })
}

// indentation reads an argument that is either a string or a number of blanks.
func (r *render) indentation(width value) string {
	if s, ok := textOf(width); ok {
		return s
	}
	return r.repeatString(" ", asInt(width))
}

func (w *jsonWriter) value(v value, level int) {
	defer w.descend().ascend()
	switch v := v.(type) {
	case string:
		w.quoted(v)
	case markup:
		w.quoted(string(v))
	case *dict:
		w.object(v.entries, level)
	case *sequence:
		if !v.growable() {
			panic(mismatch(v, "a JSON value"))
		}
		w.container("[", "]", len(v.items), level, func(i int) { w.value(v.items[i], level+1) })
	default:
		w.write(w.scalar(v))
	}
}

func (w *jsonWriter) scalar(v value) string {
	switch v := v.(type) {
	case none:
		return "null"
	case bool:
		return choose(v, "true", "false")
	case int, *big.Int:
		return w.repr(v)
	case float64:
		return jsonNonFinite.Replace(formatFloat(v))
	}
	panic(mismatch(v, "a JSON value"))
}

func (w *jsonWriter) object(entries []entry, level int) {
	if w.sorted {
		entries = slices.Clone(entries)
		slices.SortFunc(entries, func(a, b entry) int { return w.order(a.key, b.key) })
	}
	w.container("{", "}", len(entries), level, func(i int) {
		key, ok := textOf(entries[i].key)
		if !ok {
			key = w.scalar(entries[i].key)
		}
		w.quoted(key)
		w.write(w.colon)
		w.value(entries[i].value, level+1)
	})
}

func (w *jsonWriter) container(opener, closer string, count, level int, item func(i int)) {
	w.write(opener)
	for i := range count {
		if i > 0 {
			w.write(w.comma)
		}
		w.newline(level + 1)
		item(i)
	}
	if count > 0 {
		w.newline(level)
	}
	w.write(closer)
}

func (w *jsonWriter) newline(level int) {
	if w.indented {
		w.write("\n")
		w.write(w.repeatString(w.indent, level))
	}
}

var jsonEscapes = [...]string{'\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '"': `\"`, '\\': `\\`}

func (w *jsonWriter) quoted(s string) {
	w.write(`"`)
	w.writeEscaped(s, func(char rune) string {
		switch {
		case int(char) < len(jsonEscapes) && jsonEscapes[char] != "":
			return jsonEscapes[char]
		case char >= ' ' && (char <= '~' || !w.ascii):
			return ""
		case char > 0xffff:
			high, low := utf16.EncodeRune(char)
			return fmt.Sprintf(`\u%04x\u%04x`, high, low)
		}
		return fmt.Sprintf(`\u%04x`, char)
	})
	w.write(`"`)
}
