package pattern

import (
	"regexp"
	"strings"
)

// The expressions also match other escapes and, where it matters, other classes, so as to step over them.
var (
	bracketFirst = regexp.MustCompile(`(?s)\\.|\[\^?\](?:\[|(?:\\.|[^\[\]\\])*)\]|\[(?:\\.|[^\]\\])*\]`)
	longEscape   = regexp.MustCompile(`(?s)\\U00(?:0[[:xdigit:]]|10)[[:xdigit:]]{4}|\\.`)
	openCount    = regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])*\]|\{,\d+\}`)
)

// Respell writes in ECMAScript what Python, Go and Rust spell in a way that it would misread:
// a class that starts with ], as in [^]], \UXXXXXXXX, and Python's {,n}.
func Respell(source string) string {
	if strings.Contains(source, "[]") || strings.Contains(source, "[^]") {
		source = bracketFirst.ReplaceAllStringFunc(source, func(class string) string {
			opening, rest, _ := strings.Cut(class, "]")
			// With a count after it, [^] is ECMAScript's way to say any character.
			if rest == "" || opening != "[" && (opening != "[^" || strings.ContainsAny(rest[:1], "*+?{")) {
				return class
			}
			return opening + `\]` + rest
		})
	}
	if strings.Contains(source, `\U`) {
		source = longEscape.ReplaceAllStringFunc(source, func(escape string) string {
			if len(escape) < len(`\UXXXXXXXX`) {
				return escape
			}
			if r := hex(escape[4:]); r > 0xFFFF {
				return string(r)
			}
			return `\u` + escape[6:]
		})
	}
	if strings.Contains(source, "{,") {
		source = openCount.ReplaceAllStringFunc(source, func(match string) string {
			if match[0] != '{' {
				return match
			}
			return "{0" + match[1:]
		})
	}
	return source
}
