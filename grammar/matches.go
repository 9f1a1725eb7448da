package grammar

import (
	"strings"

	"tcserve/vocab"
)

// Matches reports whether e matches the whole of text, in which a marker is written as its
// spelling. It reports false for an ill-formed Expr, and when a work budget runs out.
func Matches(e Expr, text string) bool {
	n, err := resolve(e.node())
	if err != nil {
		return false
	}
	// With no vocabulary, markers get ids beyond those of any real one.
	ids := map[string]vocab.Token{}
	for i, terminal := range terminals(n) {
		if terminal.kind == kindMarker && terminal.text != "" {
			ids[terminal.text] = vocab.Token(1<<30 + i)
		}
	}
	lookup := func(spelling string) (vocab.Token, bool) {
		t, ok := ids[spelling]
		return t, ok
	}
	d := &deriver{marker: lookup}
	jumps := map[int][]*node{} // What is left after markers that end at some offset.
	for i := 0; d.err == nil; i++ {
		if d.full() {
			d = &deriver{marker: lookup}
		}
		d.renew()
		for _, landed := range jumps[i] {
			n = d.either(n, landed)
		}
		if delete(jumps, i); i == len(text) || n == nothing && len(jumps) == 0 {
			return n.is(nullable) && d.err == nil
		}
		for spelling, t := range ids {
			if end := i + len(spelling); strings.HasPrefix(text[i:], spelling) {
				jumps[end] = append(jumps[end], d.step(n, tokenSymbol(t)))
			}
		}
		n = d.step(n, symbol(text[i]))
	}
	return false
}
