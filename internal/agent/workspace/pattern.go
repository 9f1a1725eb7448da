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
	clues      [][]byte // In lower case. Every match holds one of them, unless there are none.
}

// newPattern also matches the source as plain text, because a model often means "f(x)" literally.
// It ignores case unless the source has a capital.
func newPattern(source string) (pattern, error) {
	either := regexp.QuoteMeta(source)
	if _, err := syntax.Parse(source, syntax.Perl); err == nil && either != source {
		either += "|(?:" + source + ")"
	}
	if source == strings.ToLower(source) {
		either = "(?i)" + either
	}
	tree, err := syntax.Parse(either, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	expression, err := regexp.Compile(either)
	return pattern{expression, clues(tree)}, err
}

func clues(tree *syntax.Regexp) (found [][]byte) {
	switch tree.Op {
	case syntax.OpLiteral:
		// Only ASCII is lowered, so a clue stops at any other letter that has case.
		end := slices.IndexFunc(tree.Rune, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r })
		if end < 0 {
			end = len(tree.Rune)
		}
		if end > 0 {
			found = [][]byte{lowerASCII(nil, []byte(string(tree.Rune[:end])))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		found = clues(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if more := clues(part); shortest(more) > shortest(found) {
				found = more
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			more := clues(choice)
			if more == nil {
				return nil
			}
			found = append(found, more...)
		}
	}
	return found
}

func shortest(clues [][]byte) int {
	if clues == nil {
		return 0
	}
	return len(slices.MinFunc(clues, func(a, b []byte) int { return len(a) - len(b) }))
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

// mayMatch takes text in lower case.
func (p pattern) mayMatch(lower []byte) bool {
	return p.clues == nil || slices.ContainsFunc(p.clues, func(clue []byte) bool { return bytes.Contains(lower, clue) })
}
