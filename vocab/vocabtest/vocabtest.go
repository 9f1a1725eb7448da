// Package vocabtest makes small vocabularies for tests that need no model.
package vocabtest

import "tcserve/vocab"

// Pieces lists a vocabulary's tokens beyond the 256 single bytes, whose ids are their values.
type Pieces struct {
	Text, Tags, Control, End []string
}

// A Tokenizer takes the longest token at each place.
type Tokenizer struct {
	*vocab.Vocab
	ids     map[string]vocab.Token
	longest int
}

// New returns the vocabulary of p, with a tokenizer for it.
func New(p Pieces) *Tokenizer {
	t := &Tokenizer{ids: map[string]vocab.Token{}}
	var pieces []string
	var kinds []vocab.Kind
	add := func(kind vocab.Kind, spellings ...string) {
		for _, s := range spellings {
			t.ids[s], t.longest = vocab.Token(len(pieces)), max(t.longest, len(s))
			pieces, kinds = append(pieces, s), append(kinds, kind)
		}
	}
	for b := range 256 {
		add(vocab.Text, string([]byte{byte(b)}))
	}
	add(vocab.Text, p.Text...)
	add(vocab.Tag, p.Tags...)
	add(vocab.Control, p.Control...)
	add(vocab.End, p.End...)
	t.Vocab = vocab.New(pieces, kinds)
	return t
}

// Tokenize implements [vocab.Tokenizer].
func (t *Tokenizer) Tokenize(text string, control bool) []vocab.Token {
	var tokens []vocab.Token
	for text != "" {
		for n := min(t.longest, len(text)); ; n-- {
			id, ok := t.ids[text[:n]]
			if ok && (control || t.Kind(id) == vocab.Text || t.Kind(id) == vocab.Tag) {
				tokens, text = append(tokens, id), text[n:]
				break
			}
		}
	}
	return tokens
}
