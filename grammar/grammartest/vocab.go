package grammartest

import (
	"strings"

	"tcserve/vocab"
)

// End is the End token of a [Vocab].
const End vocab.Token = 256

// Vocab returns a vocabulary in which the first 256 tokens are the single bytes, the next is
// [End], and the rest are the given pieces. A piece like <|this|> is a Control token, and one like
// <this> is a Tag.
func Vocab(more ...string) *vocab.Vocab {
	pieces, kinds := make([]string, End), make([]vocab.Kind, End)
	for c := range pieces {
		pieces[c] = string([]byte{byte(c)})
	}
	pieces, kinds = append(pieces, "<|end|>"), append(kinds, vocab.End)
	for _, piece := range more {
		kind := vocab.Text
		switch {
		case strings.HasPrefix(piece, "<|") && strings.HasSuffix(piece, "|>"):
			kind = vocab.Control
		case strings.HasPrefix(piece, "<") && strings.HasSuffix(piece, ">"):
			kind = vocab.Tag
		}
		pieces, kinds = append(pieces, piece), append(kinds, kind)
	}
	return vocab.New(pieces, kinds)
}
