package cache

import (
	"slices"

	"tcserve/vocab"
)

// minRespellGain is how many tokens a respelling must match or save. Below it a prompt keeps the
// tokenizer's own ids, so that what it means to the model does not depend on the cache.
const minRespellGain = 16

// A Respelling replaces the start of a prompt with cached tokens that spell the same text.
type Respelling struct {
	Tokens []vocab.Token // The whole new prompt.

	from, to, shift int // The old prompt's tokens [from, to) were replaced, and later ones moved by shift.
}

// Position returns where a position of the old prompt lies in the new one, if it survives.
func (r Respelling) Position(old int) (int, bool) {
	if old >= r.to {
		return old + r.shift, true
	}
	return old, old <= r.from
}

// Respell finds the cached sequence that spells most of a prompt. A model does not always write
// the tokens that its tokenizer would, and its reply comes back as text; this lets the prompt
// reuse it all the same. Markers must match as tokens, so text never turns into one.
// The prompt grows by at most maxGrowth tokens.
func (c *Cache) Respell(prompt []vocab.Token, v *vocab.Vocab, maxGrowth int) Respelling {
	exact := c.Find(prompt)
	s := speller{prompt: prompt, vocab: v, maxGrowth: maxGrowth}
	s.visit(c.root, cursor{})
	if s.matched == exact.Known {
		return Respelling{Tokens: prompt}
	}

	tokens := make([]vocab.Token, s.end, s.end+len(prompt)-s.matched)
	for seg, end := s.segment, s.end; seg != nil; seg, end = seg.parent, seg.start {
		copy(tokens[seg.start:end], seg.tokens)
	}
	// A few more tokens may reach the snapshot at the end of a long reply.
	shift := s.end - s.matched
	if max(s.matched-exact.Known, c.Find(tokens).Resumable-shift-exact.Resumable) < minRespellGain {
		return Respelling{Tokens: prompt}
	}
	return Respelling{
		Tokens: append(tokens, prompt[s.matched:]...),
		from:   vocab.CommonPrefix(tokens, prompt), to: s.matched, shift: shift,
	}
}

// A speller searches the tree for the longest match by bytes.
type speller struct {
	prompt    []vocab.Token
	vocab     *vocab.Vocab
	maxGrowth int

	// The best so far: the prompt's first matched tokens spell the path up to position end of segment.
	matched, end int
	segment      *segment
}

// A cursor is a place in the prompt: a token, and a byte of it.
type cursor struct{ token, offset int }

func (s *speller) visit(seg *segment, at cursor) {
	children := slices.SortedFunc(slices.Values(seg.children), func(a, b *segment) int { return a.start - b.start })
	for position, ok := seg.start, true; ok; position++ {
		if at.offset == 0 && at.token > s.matched && position-at.token <= s.maxGrowth {
			s.matched, s.end, s.segment = at.token, position, seg
		}
		for ; len(children) > 0 && children[0].start == position; children = children[1:] {
			s.visit(children[0], at)
		}
		if position == seg.end() {
			return
		}
		at, ok = s.pass(at, seg.tokens[position-seg.start])
	}
}

// pass moves the cursor over a cached token, if the prompt spells it there.
func (s *speller) pass(at cursor, t vocab.Token) (cursor, bool) {
	if at.offset == 0 && at.token < len(s.prompt) && s.prompt[at.token] == t {
		return cursor{token: at.token + 1}, true
	}
	if s.vocab.Kind(t) != vocab.Text {
		return at, false
	}
	for rest := s.vocab.Piece(t); rest != ""; {
		if at.token == len(s.prompt) || s.vocab.Kind(s.prompt[at.token]) != vocab.Text {
			return at, false
		}
		ahead := s.vocab.Piece(s.prompt[at.token])[at.offset:]
		n := min(len(ahead), len(rest))
		if ahead[:n] != rest[:n] {
			return at, false
		}
		if rest, at.offset = rest[n:], at.offset+n; n == len(ahead) {
			at = cursor{token: at.token + 1}
		}
	}
	return at, true
}
