package jinja

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	percentField = regexp.MustCompile(`(?s)^%(\([^)]*\))?([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?[hlL]?(.)`)
	braceField   = regexp.MustCompile(`^\{([^{}!:.[]*)((?:\.[^{}!:.[]+|\[[^\]]+\])*)(?:!([rsa]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}`)
	fieldStep    = regexp.MustCompile(`\.[^.[]+|\[[^\]]+\]`)
)

// substitute copies a format string. A doubled marker stands for itself, and any other starts a
// field, which is replaced by what fill makes of the pattern's groups.
func (r *render) substitute(format, markers string, field *regexp.Regexp, fill func(groups []string) string) string {
	return r.build(func() {
		for at := strings.IndexAny(format, markers); at >= 0; at = strings.IndexAny(format, markers) {
			r.write(format[:at])
			if format = format[at:]; len(format) > 1 && format[1] == format[0] {
				r.write(format[:1])
				format = format[2:]
				continue
			}
			groups := field.FindStringSubmatch(format)
			if groups == nil {
				panic(failf("malformed format %.20q", format))
			}
			r.spend(fieldSteps + callSteps*len(groups[0]))
			r.write(fill(groups))
			format = format[len(groups[0]):]
		}
		r.write(format)
	})
}

// percentFormat is Python's format % operand.
func (r *render) percentFormat(format string, operand value, escaping bool) string {
	rest := arguments{positional: []value{operand}}
	if isTuple(operand) {
		rest.positional = r.elements(operand)
	}
	next := func() value { return required(rest.shift(), "an argument for the format") }
	result := r.substitute(format, "%", percentField, func(groups []string) string {
		if key := groups[1]; key != "" {
			rest.positional = []value{required(r.lookup(asDict(operand), key[1:len(key)-1]), key)}
		}
		l := percentLayout(groups[2], groups[3], groups[4], groups[5][0], next)
		v := next()
		if escaping && numberOf(v) == nil {
			v = string(r.escape(v))
		}
		return r.percentValue(v, l)
	})
	// Python lets an operand go unused if it could have been looked into by key.
	if len(rest.positional) > 0 && (isTuple(operand) || isString(operand) || !isSequence(operand)) {
		panic(failf("the format does not use all its arguments"))
	}
	return result
}

func percentLayout(flags, width, precision string, verb byte, next func() value) layout {
	number := func(digits string) int {
		if digits == "*" {
			return asInt(next())
		}
		return atoi(digits)
	}
	l := layout{fill: " ", align: '>', width: number(width), precision: -1, verb: verb, prefixed: strings.Contains(flags, "#")}
	if precision != "" {
		l.precision = max(number(precision[1:]), 0)
	}
	if strings.Contains(flags, "-") || l.width < 0 {
		l.align, l.width = '<', max(l.width, -l.width, 0)
	} else if strings.Contains(flags, "0") && strings.IndexByte("srac", verb) < 0 {
		l.fill, l.align = "0", '='
	}
	if strings.ContainsAny(flags, "+ ") {
		l.plus = choose(strings.Contains(flags, "+"), "+", " ")
	}
	return l
}

// atoi reads digits. None are zero, and too many are the largest int.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (r *render) percentValue(v value, l layout) string {
	switch l.verb {
	case 's', 'r', 'a':
		return r.layOutString(r.convert(v, l.verb), l)
	case 'c':
		if isString(v) && r.length(v) == 1 {
			return r.pad("", asString(v), l)
		}
		return r.layOutInteger(asInt(v), l)
	case 'd', 'i', 'u':
		l.verb = 'd'
		return r.layOutInteger(truncate(v), l)
	case 'x', 'X', 'o':
		return r.layOutInteger(v, l)
	case 'e', 'E', 'f', 'F', 'g', 'G':
		return r.layOutFloat(toFloat(v), l)
	}
	panic(failf("unknown format %%%c", l.verb))
}

// convert is str, repr or ascii, by its first letter.
func (r *render) convert(v value, letter byte) string {
	if letter == 's' {
		return r.str(v)
	}
	s := r.repr(v)
	return r.build(func() {
		r.writeEscaped(s, func(char rune) string {
			if letter == 'r' || isASCII(char) {
				return ""
			}
			return hexEscape(char)
		})
	})
}

// A braceFormatter is one call of str.format.
type braceFormatter struct {
	*render
	positional []value
	named      *dict
	escaping   bool
	unnumbered int // how many fields have had no name
	numbered   bool
}

func formatMethod(r *render, v value, a arguments) value {
	f := braceFormatter{render: r, positional: a.positional, named: r.newDict(a.named), escaping: is[markup](v)}
	return textLike(v, f.expand(asString(v)))
}

func formatMapMethod(r *render, v value, a arguments) value {
	return formatMethod(r, v, arguments{named: asDict(a.bind(1, "mapping")[0]).entries})
}

func (f *braceFormatter) expand(format string) string {
	return f.substitute(format, "{}", braceField, func(groups []string) string {
		v := f.argument(groups[1])
		for _, step := range fieldStep.FindAllString(groups[2], -1) {
			if name := step[1:]; step[0] == '.' {
				v = orElse(f.attribute(defined(v), name), f.item(v, name))
			} else {
				key := name[:len(name)-1]
				v = f.item(v, orElse(parseInt(key, 10), key))
			}
		}
		if conversion := groups[3]; conversion != "" {
			v = f.convert(v, conversion[0])
		}
		text := f.layOut(v, f.expand(groups[4]))
		if f.escaping && !is[markup](v) {
			return string(f.escape(text))
		}
		return text
	})
}

func (f *braceFormatter) argument(name string) value {
	if strings.Trim(name, "0123456789") != "" {
		return required(f.lookup(f.named, name), name)
	}
	index := atoi(name)
	if name == "" {
		index = f.unnumbered
		f.unnumbered++
	} else {
		f.numbered = true
	}
	if f.numbered && f.unnumbered > 0 {
		panic(failf("the format numbers some of its fields but not all"))
	}
	if index >= len(f.positional) {
		panic(failf("missing an argument for the format"))
	}
	return f.positional[index]
}
