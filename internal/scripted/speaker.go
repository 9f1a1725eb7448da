package scripted

import (
	"strings"

	"tcserve/vocab"
)

const (
	// The scripted token outweighs any logit of the model. If it is not allowed, any token that
	// starts the rest of the script comes next, the longer the better.
	scriptedLogit, prefixLogit = 100, 40
	longestPrefix              = 32
	// longestCue bounds how much of the reply is compared to find its place in the script.
	longestCue = 256
)

// A speaker turns a script's text into logits.
type speaker struct {
	vocab     *vocab.Vocab
	tokenizer vocab.Tokenizer
	ids       map[string]vocab.Token
	ends      []vocab.Token
}

// A line is a scripted reply.
type line struct {
	text   string
	tokens map[int]vocab.Token // By the offset at which each starts.
}

func newSpeaker(v *vocab.Vocab, tokenizer vocab.Tokenizer) *speaker {
	s := &speaker{vocab: v, tokenizer: tokenizer, ids: map[string]vocab.Token{}}
	for t := range vocab.Token(v.Len()) {
		if v.Kind(t) == vocab.End {
			s.ends = append(s.ends, t)
		} else if v.Kind(t) != vocab.Unused {
			s.ids[v.Piece(t)] = t
		}
	}
	return s
}

func (s *speaker) spell(tokens []vocab.Token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(s.vocab.Piece(t))
	}
	return text.String()
}

func (s *speaker) learn(pieces []string) *line {
	l := &line{tokens: map[int]vocab.Token{}}
	var text strings.Builder
	for _, piece := range pieces {
		for _, t := range s.tokenizer.Tokenize(piece, true) {
			l.tokens[text.Len()] = t
			text.WriteString(s.vocab.Piece(t))
		}
	}
	l.text = text.String()
	return l
}

// tilt favours what the line says after the reply so far.
func (s *speaker) tilt(logits []float32, l *line, reply []vocab.Token) {
	at := l.place(s.spell(reply))
	if at == len(l.text) {
		for _, t := range s.ends {
			logits[t] = scriptedLogit
		}
		return
	}
	for n := 1; n <= min(longestPrefix, len(l.text)-at); n++ {
		if t, ok := s.ids[l.text[at:at+n]]; ok {
			logits[t] = float32(prefixLogit + n)
		}
	}
	if t, ok := l.tokens[at]; ok {
		logits[t] = scriptedLogit
	}
}

// place returns how much of the line has been said. Once a grammar has overruled the script,
// that is the place whose preceding text best matches the end of the reply, the latest of equals.
func (l *line) place(said string) int {
	if strings.HasPrefix(l.text, said) {
		return len(said)
	}
	best, bestLength := len(l.text), 0
	for at := len(l.text); at > 0; at-- {
		n := 0
		for n < min(at, len(said), longestCue) && l.text[at-1-n] == said[len(said)-1-n] {
			n++
		}
		if n > bestLength {
			best, bestLength = at, n
		}
	}
	return best
}
