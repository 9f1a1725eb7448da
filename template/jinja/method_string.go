package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// stringMethods are those of Python's str. They are set in init, because format refers back to
// the table.
var stringMethods map[string]builtin

func init() {
	stringMethods = map[string]builtin{
		"strip": strip(true, true), "lstrip": strip(true, false), "rstrip": strip(false, true),
		"startswith": hasAffix(strings.HasPrefix), "endswith": hasAffix(strings.HasSuffix),
		"removeprefix": removeAffix(strings.TrimPrefix), "removesuffix": removeAffix(strings.TrimSuffix),
		"find": find(strings.Index, false), "rfind": find(strings.LastIndex, false),
		"index": find(strings.Index, true), "rindex": find(strings.LastIndex, true),
		"split": splitMethod(false), "rsplit": splitMethod(true), "splitlines": splitLinesMethod,
		"partition": partition(false), "rpartition": partition(true),
		"ljust": justify('<'), "rjust": justify('>'), "center": justify('^'), "zfill": zeroFill,
		"count": countMethod, "replace": replaceMethod, "join": joinMethod, "expandtabs": expandTabs,
		"format": formatMethod, "format_map": formatMapMethod,

		"upper": caseMethod(upper), "lower": caseMethod(lower), "casefold": caseMethod(foldCase),
		"capitalize": caseMethod(capitalize), "title": caseMethod(title), "swapcase": caseMethod(swapCase),

		"isalpha": allAre(unicode.IsLetter, false), "isalnum": allAre(isAlphanumeric, false),
		"isdecimal": allAre(unicode.IsDigit, false), "isdigit": allAre(isDigit, false),
		"isnumeric": allAre(unicode.IsNumber, false), "isspace": allAre(isSpace, false),
		"isascii": allAre(isASCII, true), "isprintable": allAre(unicode.IsPrint, true),
		"islower": textCheck(isLower), "isupper": textCheck(isUpper),
		"istitle": textCheck(isTitle), "isidentifier": textCheck(isIdentifier),
	}
}

func caseMethod(convert func(string) string) builtin {
	return plain(func(r *render, v value) value { return r.recase(v, convert) })
}

func textCheck(holds func(string) bool) builtin {
	return plain(func(r *render, v value) bool { return holds(r.scanned(v)) })
}

func allAre(class func(rune) bool, ifEmpty bool) builtin {
	return textCheck(func(s string) bool { return choose(s == "", ifEmpty, strings.TrimLeftFunc(s, class) == "") })
}

func strip(left, right bool) builtin {
	return func(r *render, v value, a arguments) value {
		s, unwanted := asString(v), isSpace
		if chars := a.bind(0, "chars")[0]; given(chars) {
			set := asString(chars)
			unwanted = func(char rune) bool {
				r.scan(set)
				return strings.ContainsRune(set, char)
			}
		}
		if left {
			s = strings.TrimLeftFunc(s, unwanted)
		}
		if right {
			s = strings.TrimRightFunc(s, unwanted)
		}
		return textLike(v, s)
	}
}

// window returns the part of a string that a search with optional bounds covers, and where it
// starts. Bounds that cross leave no part at all, not even an empty one.
func window(s string, from, to value) (part string, start int, ok bool) {
	if !given(from) && !given(to) {
		return s, 0, true
	}
	length := utf8.RuneCountInString(s)
	start, stop := sliceBounds(length, from, to, 1)
	if start > stop || given(from) && asIndex(from) > length {
		return "", 0, false
	}
	return substring(s, length, start, stop), start, true
}

func hasAffix(has func(s, affix string) bool) builtin {
	return func(r *render, v value, a arguments) value {
		p := a.bind(1, "affix", "start", "end")
		part, _, ok := window(asString(v), p[1], p[2])
		if !isTuple(p[0]) {
			return has(part, asString(p[0])) && ok
		}
		for _, affix := range r.iterate(p[0]) {
			if r.scan(asString(affix)); has(part, asString(affix)) {
				return ok
			}
		}
		return false
	}
}

func removeAffix(remove func(s, affix string) string) builtin {
	return func(_ *render, v value, a arguments) value {
		return textLike(v, remove(asString(v), asString(a.bind(1, "affix")[0])))
	}
}

func find(index func(s, sub string) int, mustExist bool) builtin {
	return func(_ *render, v value, a arguments) value {
		p := a.bind(1, "sub", "start", "end")
		part, start, ok := window(asString(v), p[1], p[2])
		if i := index(part, asString(p[0])); ok && i >= 0 {
			return start + utf8.RuneCountInString(part[:i])
		}
		if mustExist {
			panic(failf("substring not found"))
		}
		return -1
	}
}

func countMethod(_ *render, v value, a arguments) value {
	p := a.bind(1, "sub", "start", "end")
	part, _, ok := window(asString(v), p[1], p[2])
	return choose(ok, strings.Count(part, asString(p[0])), 0)
}

// argumentFor returns a string that is to become part of the receiver: escaped, if that is markup.
func (r *render) argumentFor(receiver, argument value) string {
	if is[markup](receiver) {
		return string(r.escape(argument))
	}
	return asString(argument)
}

func replaceMethod(r *render, v value, a arguments) value {
	p := a.bind(2, "old", "new", "count")
	return textLike(v, r.replace(asString(v), asString(p[0]), r.argumentFor(v, p[1]), asInt(orElse(p[2], -1))))
}

func (r *render) replace(s, old, replacement string, limit int) string {
	count := strings.Count(s, old)
	if limit >= 0 {
		count = min(count, limit)
	}
	if count > 0 {
		r.spend(count)
		r.extend(0, len(s)-count*len(old)+times(len(replacement), count))
	}
	return strings.Replace(s, old, replacement, count)
}

func joinMethod(r *render, v value, a arguments) value {
	items := r.iterate(a.bind(1, "iterable")[0])
	return textLike(v, r.join(items, asString(v), func(item value) string { return r.argumentFor(v, item) }))
}

func justify(align byte) builtin {
	return func(r *render, v value, a arguments) value {
		p := a.bind(1, "width", "fillchar")
		s, width, fill := asString(v), max(asInt(p[0]), 0), asString(orElse(p[1], " "))
		if utf8.RuneCountInString(fill) != 1 {
			panic(failf("the fill must be one character"))
		}
		if length := utf8.RuneCountInString(s); align == '^' && width%2 == 1 && length%2 == 0 && length < width {
			s = fill + s // str.center puts the odd one first here; format never does.
		}
		return textLike(v, r.pad("", s, layout{fill: fill, align: align, width: width}))
	}
}

func zeroFill(r *render, v value, a arguments) value {
	s, sign := asString(v), ""
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		sign, s = s[:1], s[1:]
	}
	return textLike(v, r.pad(sign, s, layout{fill: "0", align: '=', width: max(asInt(a.bind(1, "width")[0]), 0)}))
}

func expandTabs(r *render, v value, a arguments) value {
	size, column := asInt(orElse(a.bind(0, "tabsize")[0], 8)), 0
	return textLike(v, r.build(func() {
		for _, char := range asString(v) {
			r.spend(1)
			if char != '\t' {
				r.write(string(char))
				column = choose(char == '\n' || char == '\r', 0, column+1)
			} else if size > 0 {
				r.write(r.repeatString(" ", size-column%size))
				column = 0
			}
		}
	}))
}
