package jinja

import (
	"net/url"
	"strings"
)

// softStr is str(v), except that markup stays markup.
func (r *render) softStr(v value) value {
	if isString(v) {
		return v
	}
	return r.str(v)
}

func centerFilter(r *render, v value, a arguments) value {
	width := orElse(a.bind(0, "width")[0], 80)
	return justify('^')(r, r.softStr(v), arguments{positional: []value{width}})
}

func formatFilter(r *render, v value, a arguments) value {
	if len(a.named) == 0 {
		return r.operate("%", r.softStr(v), r.newSequence(tupleKind, a.positional))
	}
	if len(a.positional) > 0 {
		panic(failf("format takes positional or named arguments, not both"))
	}
	return r.operate("%", r.softStr(v), r.newDict(a.named))
}

func replaceFilter(r *render, v value, a arguments) value {
	p := a.bind(2, "old", "new", "count")
	return r.replace(r.str(v), r.str(p[0]), r.str(p[1]), asInt(choose(given(p[2]), p[2], -1)))
}

func indentFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "width", "first", "blank")
	indent, first, blank := r.indentation(orElse(p[0], 4)), truth(p[1]), truth(p[2])
	lines := r.splitLines(asString(v)+"\n", false)
	return textLike(v, r.build(func() {
		for i, line := range lines {
			r.write(choose(i > 0, "\n", ""))
			if choose(i == 0, first, blank || line != "") {
				r.write(indent)
			}
			r.write(line)
		}
	}))
}

func truncateFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "length", "killwords", "end", "leeway")
	length, end, leeway := asInt(orElse(p[0], 255)), orElse(p[2], "..."), asInt(choose(given(p[3]), p[3], 5))
	if length < r.length(end) || leeway < 0 {
		panic(failf("truncate needs a length that fits the end, and a leeway of zero or more"))
	}
	if r.length(v)-leeway <= length {
		return v
	}
	kept := asString(r.slice(v, nil, length-r.length(end), nil))
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !truth(p[1]) {
		kept = kept[:space]
	}
	return r.operate("+", textLike(v, kept), end)
}

func wordCount(r *render, v value) int {
	count, inWord := 0, false
	for _, char := range r.scanned(v) {
		if isWord(char) && !inWord {
			count++
		}
		inWord = isWord(char)
	}
	return count
}

// titleWords is the title filter, which finds words by other rules than str.title.
func titleWords(s string) string {
	return recaseWords(s, func(char rune) bool { return !isSpace(char) && !strings.ContainsRune("-({[<", char) }, upper)
}

var pathEscapes = strings.NewReplacer("+", "%20", "%2F", "/")

func urlEncode(r *render, v value) string {
	quote := func(v value) string {
		s := r.scanned(v)
		r.extend(0, 3*len(s))
		return url.QueryEscape(s)
	}
	if d, ok := v.(*dict); ok {
		v = r.view(d, itemsKind)
	} else if !is[*sequence](v) && !is[*generator](v) {
		return pathEscapes.Replace(quote(v))
	}
	return r.join(r.iterate(v), "&", func(item value) string {
		pair := r.unpack(item, 2)
		return quote(pair[0]) + "=" + quote(pair[1])
	})
}
