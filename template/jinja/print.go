package jinja

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// str is Python's str(v).
func (r *render) str(v value) string {
	switch v := v.(type) {
	case string:
		return v
	case markup:
		return string(v)
	case undefined:
		return ""
	}
	return r.repr(v)
}

// repr is Python's repr(v), without the addresses that it gives for functions and generators.
func (r *render) repr(v value) string { return r.build(func() { r.writeRepr(v) }) }

func (r *render) writeRepr(v value) {
	defer r.descend().ascend()
	switch v := v.(type) {
	case undefined:
		r.write("Undefined")
	case none:
		r.write("None")
	case bool:
		r.write(choose(v, "True", "False"))
	case int:
		r.write(strconv.Itoa(v))
	case *big.Int:
		r.spend(v.BitLen())
		r.write(v.String())
	case float64:
		r.write(formatFloat(v))
	case string:
		r.writeQuoted(v)
	case markup:
		r.write("Markup(")
		r.writeQuoted(string(v))
		r.write(")")
	case *sequence:
		r.writeSequence(v)
	case *dict:
		r.writeDict(v)
	case *namespace:
		r.write("<Namespace ")
		r.writeDict(v.attributes)
		r.write(">")
	case *generator:
		r.write("<generator object>")
	case *loop:
		r.write(fmt.Sprintf("<LoopContext %d/%d>", v.index+1, v.length(r)))
	case *function:
		if v.receiver == nil {
			r.write("<Macro '" + v.name + "'>")
		} else {
			r.write("<built-in method " + v.name + " of " + typeName(v.receiver) + " object>")
		}
	}
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (r *render) writeSequence(s *sequence) {
	opener, closer := string(s.kind)+"([", "])"
	switch s.kind {
	case listKind:
		opener, closer = "[", "]"
	case tupleKind:
		opener, closer = "(", choose(len(s.items) == 1, ",)", ")")
	case rangeKind:
		r.write(describeRange(s.items))
		return
	default:
	}
	r.write(opener)
	for i, item := range s.items {
		r.write(choose(i > 0, ", ", ""))
		r.writeRepr(item)
	}
	r.write(closer)
}

// describeRange spells the shortest range that has the given items.
func describeRange(items []value) string {
	if len(items) == 0 {
		return "range(0, 0)"
	}
	first, last := asInt(items[0]), asInt(items[len(items)-1])
	if last-first == len(items)-1 {
		return fmt.Sprintf("range(%d, %d)", first, last+1)
	}
	step := asInt(items[1]) - first
	return fmt.Sprintf("range(%d, %d, %d)", first, last+choose(step > 0, 1, -1), step)
}

func (r *render) writeDict(d *dict) {
	r.write("{")
	for i, e := range d.entries {
		r.write(choose(i > 0, ", ", ""))
		r.writeRepr(e.key)
		r.write(": ")
		r.writeRepr(e.value)
	}
	r.write("}")
}

func (r *render) writeQuoted(s string) {
	quote := choose(strings.Contains(s, "'") && !strings.Contains(s, `"`), '"', '\'')
	r.write(string(quote))
	r.writeEscaped(s, func(char rune) string {
		switch {
		case char == quote || char == '\\':
			return `\` + string(char)
		case char == '\n':
			return `\n`
		case char == '\r':
			return `\r`
		case char == '\t':
			return `\t`
		case !unicode.IsPrint(char):
			return hexEscape(char)
		}
		return ""
	})
	r.write(string(quote))
}

func hexEscape(char rune) string {
	switch {
	case char <= 0xff:
		return fmt.Sprintf(`\x%02x`, char)
	case char <= 0xffff:
		return fmt.Sprintf(`\u%04x`, char)
	}
	return fmt.Sprintf(`\U%08x`, char)
}

// writeEscaped writes s, replacing each character for which escape returns something.
// Letters and blanks are never replaced.
func (r *render) writeEscaped(s string, escape func(rune) string) {
	r.scan(s)
	start := 0
	for i, char := range s {
		if char == ' ' || char >= 'a' && char <= 'z' {
			continue
		}
		if replacement := escape(char); replacement != "" {
			r.spend(2)
			r.write(s[start:i])
			r.write(replacement)
			_, width := utf8.DecodeRuneInString(s[i:])
			start = i + width
		}
	}
	r.write(s[start:])
}

var htmlEntities = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\'': "&#39;", '"': "&#34;"}

// escape makes markup of a value, escaping it for HTML unless it is markup already.
func (r *render) escape(v value) markup {
	if m, ok := v.(markup); ok {
		return m
	}
	s := r.str(v)
	return markup(r.build(func() { r.writeEscaped(s, func(char rune) string { return htmlEntities[char] }) }))
}
