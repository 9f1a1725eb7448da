// Package vocab describes a model's tokens: their bytes, their kinds, and a trie over them.
//
// A Vocab never changes once made, and is safe for concurrent use.
package vocab

import "sync"

// A Token is a token's id.
type Token = int32

// A Kind says what a token may stand for.
type Kind uint8

// The kinds of token. Only Text and Tag tokens can spell text.
const (
	Text    Kind = iota // Ordinary bytes, perhaps part of a character.
	Tag                 // A marker that is also text, such as <think>. The tokenizer always matches it.
	Control             // A marker that is never text, such as <|im_start|>.
	End                 // A control token that ends the model's turn.
	Unused              // Padding, and tokens with no bytes.
)

// A Tokenizer is the model's own tokenizer. It adds no token at the start or the end, and is
// safe for concurrent use.
type Tokenizer interface {
	// Tokenize turns text into tokens. The spelling of a Tag always becomes that token, and
	// with control set so does the spelling of a Control or End token.
	Tokenize(text string, control bool) []Token
}

// A Vocab is a model's set of tokens.
type Vocab struct {
	pieces  []string
	kinds   []Kind
	markers map[string]Token

	trieOnce sync.Once
	trie     *Trie
}

// New returns the vocabulary in which token t is spelled pieces[t] and has kind kinds[t].
func New(pieces []string, kinds []Kind) *Vocab {
	v := &Vocab{pieces: pieces, kinds: kinds, markers: map[string]Token{}}
	for t := range Token(len(pieces)) {
		if v.IsMarker(t) {
			v.markers[pieces[t]] = t
		}
	}
	return v
}

// Len returns the number of tokens.
func (v *Vocab) Len() int { return len(v.pieces) }

// Piece returns a token's bytes, or a marker's spelling.
func (v *Vocab) Piece(t Token) string { return v.pieces[t] }

// Kind returns a token's kind.
func (v *Vocab) Kind(t Token) Kind { return v.kinds[t] }

// IsMarker reports whether t is a Tag, Control or End token.
func (v *Vocab) IsMarker(t Token) bool { return v.kinds[t] != Text && v.kinds[t] != Unused }

// Marker returns the Tag, Control or End token with the given spelling.
func (v *Vocab) Marker(spelling string) (Token, bool) {
	t, ok := v.markers[spelling]
	return t, ok
}
