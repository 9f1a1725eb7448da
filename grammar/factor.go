package grammar

import (
	"strings"
	"unicode/utf8"
)

// manyChoices is the length from which a choice is worth factoring.
const manyChoices = 64

// factored returns a choice in which literals that start alike share their start. A long enum
// thus becomes a trie, and a byte of it costs as little as one of a short enum.
func factored(choices []*node) *node {
	if len(choices) < manyChoices {
		return plain.alt(choices)
	}
	var others []*node
	var starts []rune
	groups := map[rune][]*node{}
	for _, n := range choices {
		head, _ := n.halves()
		if head.kind != kindLit {
			others = append(others, n)
			continue
		}
		start, _ := utf8.DecodeRuneInString(head.text)
		if groups[start] == nil {
			starts = append(starts, start)
		}
		groups[start] = append(groups[start], n)
	}
	for _, start := range starts {
		others = append(others, sharingStart(groups[start]))
	}
	return plain.alt(others)
}

// sharingStart returns a choice of nodes that all start with literals, and those with one character.
func sharingStart(group []*node) *node {
	if len(group) < manyChoices/4 {
		return plain.alt(group)
	}
	first, _ := group[0].halves()
	shared := first.text
	for _, n := range group {
		head, _ := n.halves()
		for !strings.HasPrefix(head.text, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	for i, n := range group {
		head, tail := n.halves()
		group[i] = plain.seq(plain.lit(head.text[len(shared):]), tail)
	}
	return plain.seq(plain.lit(shared), factored(group))
}
