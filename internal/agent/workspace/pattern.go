package workspace

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A pattern finds lines. Go's regular expressions are slow, so it first looks for plain text that
// every match must hold.
type pattern struct {
	expression *regexp.Regexp
	mayMatch   filter
}

// A filter takes text in lower case, and returns false only if it holds no match.
type filter func(lower []byte) bool

// classEscape has capitals that are syntax, as in \S and \p{Hangul}.
var classEscape = regexp.MustCompile(`\\([pP](\{\w+\}|\w)|.)`)

// newPattern also matches the source as plain text, because a model often means "f(x)" literally.
// It ignores case unless the source has a capital.
func newPattern(source string) (pattern, error) {
	either := regexp.QuoteMeta(source)
	if _, err := syntax.Parse(source, syntax.Perl); err == nil && either != source {
		either += "|(?:" + source + ")"
	}
	if letters := classEscape.ReplaceAllString(source, ""); letters == strings.ToLower(letters) {
		either = "(?i)" + either
	}
	tree, err := syntax.Parse(either, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	expression, err := regexp.Compile(either)
	return pattern{expression, newFilter(tree)}, err
}

func newFilter(tree *syntax.Regexp) filter {
	var parts []filter
	for _, part := range tree.Sub {
		parts = append(parts, newFilter(part))
	}
	switch tree.Op {
	case syntax.OpLiteral:
		// Only ASCII is lowered, so the clue stops at any other letter that has case.
		end := slices.IndexFunc(tree.Rune, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r })
		if end < 0 {
			end = len(tree.Rune)
		}
		clue := lowerASCII(nil, []byte(string(tree.Rune[:end])))
		return func(lower []byte) bool { return bytes.Contains(lower, clue) }
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		return func(lower []byte) bool { return !slices.ContainsFunc(parts, func(f filter) bool { return !f(lower) }) }
	case syntax.OpAlternate:
		return func(lower []byte) bool { return slices.ContainsFunc(parts, func(f filter) bool { return f(lower) }) }
	}
	return func([]byte) bool { return true }
}

var lowered = func() (table [256]byte) {
	for i := range table {
		if table[i] = byte(i); 'A' <= i && i <= 'Z' {
			table[i] += 'a' - 'A'
		}
	}
	return table
}()

// lowerASCII reuses a buffer, and keeps every offset.
func lowerASCII(buffer, text []byte) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	for i, b := range text {
		buffer[i] = lowered[b]
	}
	return buffer
}
