package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// stringsLike makes values of strings, as markup if the model is.
func (r *render) stringsLike(model value, parts []string) []value {
	r.spend(len(parts))
	items := make([]value, len(parts))
	for i, part := range parts {
		items[i] = textLike(model, part)
	}
	return items
}

func separator(v value) string {
	s := asString(v)
	if s == "" {
		panic(failf("the separator is empty"))
	}
	return s
}

func splitMethod(fromRight bool) builtin {
	return func(r *render, v value, a arguments) value {
		p := a.bind(0, "sep", "maxsplit")
		s, sep, limit := asString(v), "", asInt(orElse(p[1], -1))
		if given(p[0]) {
			sep = separator(p[0])
		}
		if !fromRight {
			return r.newSequence(listKind, r.stringsLike(v, r.split(s, sep, limit)))
		}
		parts := r.split(r.mirror(s), r.mirror(sep), limit)
		slices.Reverse(parts)
		for i, part := range parts {
			parts[i] = r.mirror(part)
		}
		return r.newSequence(listKind, r.stringsLike(v, parts))
	}
}

func (r *render) mirror(s string) string { return asString(r.slice(s, nil, nil, -1)) }

// split cuts s at most limit times, if that is not negative. With no separator it cuts at runs
// of white space.
func (r *render) split(s, sep string, limit int) []string {
	var parts []string
	for {
		r.allocate(itemSize)
		at := strings.Index(s, sep)
		if sep == "" {
			if s = strings.TrimLeftFunc(s, isSpace); s == "" {
				return parts
			}
			at = strings.IndexFunc(s, isSpace)
		}
		if at < 0 || len(parts) == limit {
			return append(parts, s)
		}
		parts, s = append(parts, s[:at]), s[at+len(sep):]
	}
}

func splitLinesMethod(r *render, v value, a arguments) value {
	lines := r.splitLines(asString(v), truth(a.bind(0, "keepends")[0]))
	return r.newSequence(listKind, r.stringsLike(v, lines))
}

func (r *render) splitLines(s string, keepEnds bool) []string {
	var lines []string
	for s != "" {
		r.allocate(itemSize)
		at := strings.IndexFunc(s, isLineBreak)
		if at < 0 {
			return append(lines, s)
		}
		_, width := utf8.DecodeRuneInString(s[at:])
		end := at + choose(strings.HasPrefix(s[at:], "\r\n"), 2, width)
		lines, s = append(lines, s[:choose(keepEnds, end, at)]), s[end:]
	}
	return lines
}

func partition(fromRight bool) builtin {
	return func(r *render, v value, a arguments) value {
		s, sep := asString(v), separator(a.bind(1, "sep")[0])
		parts := choose(fromRight, []string{"", "", s}, []string{s, "", ""})
		if at := choose(fromRight, strings.LastIndex, strings.Index)(s, sep); at >= 0 {
			parts = []string{s[:at], sep, s[at+len(sep):]}
		}
		return r.newSequence(tupleKind, r.stringsLike(v, parts))
	}
}
