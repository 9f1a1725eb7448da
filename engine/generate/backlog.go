package generate

import (
	"bytes"

	"tcserve/chat"
)

// A backlog keeps the log probabilities of tokens that the reader holds back, until it is known
// whether they are the answer's text, or markup, or a stop string.
type backlog struct {
	text   []byte
	tokens []chat.Logprob
	start  int // Where the first token starts in text. It is negative once part of it has gone.
}

func (b *backlog) add(token chat.Logprob) {
	b.text, b.tokens = append(b.text, token.Token...), append(b.tokens, token)
}

// take returns the tokens of the next piece of the answer, and forgets the markup before it.
func (b *backlog) take(piece string) (taken []chat.Logprob) {
	at, size := bytes.Index(b.text, []byte(piece)), len(piece)
	if at < 0 { // The reader has replaced bytes that were no character.
		at, size = 0, len(b.text)
	}
	b.drop(at)
	for len(b.tokens) > 0 && b.start < size {
		taken = append(taken, b.pop())
	}
	b.drop(size)
	return taken
}

// keep forgets all but the last n bytes.
func (b *backlog) keep(n int) { b.drop(max(0, len(b.text)-n)) }

func (b *backlog) drop(n int) {
	for len(b.tokens) > 0 && b.start+len(b.tokens[0].Token) <= n {
		b.pop()
	}
	b.text, b.start = b.text[n:], b.start-n
}

func (b *backlog) pop() chat.Logprob {
	first := b.tokens[0]
	b.tokens, b.start = b.tokens[1:], b.start+len(first.Token)
	return first
}
