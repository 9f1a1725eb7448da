package generate

import (
	"slices"

	"tcserve/turn"
	"tcserve/vocab"
)

// closeThought ends the thought for the model. In the middle of a character the closer is refused,
// and nothing happens.
func (w *Writer) closeThought() {
	if closer := w.reader.ThoughtCloser(); w.allows(closer) {
		w.loops, w.owesAnswer = loopDetector{}, true
		w.force(closer)
	}
}

// endsThought reports whether a token would end the turn inside a thought that can be closed. Such a
// model has finished thinking, so closing the thought serves better than making it go on.
func (w *Writer) endsThought(t vocab.Token) bool {
	return w.options.Vocab.Kind(t) == vocab.End && w.reader.Phase() == turn.Thinking &&
		!w.matcher.Allows(t) && w.allows(w.reader.ThoughtCloser())
}

// endingThoughts is the grammar, except that it lets the sampler pick a token that ends a thought.
type endingThoughts struct {
	turn.Matcher
	writer *Writer
}

func (e endingThoughts) Allows(t vocab.Token) bool {
	return e.Matcher.Allows(t) || e.writer.endsThought(t)
}

// discourageEnding returns logits that keep the turn from ending, unless the grammar allows nothing
// else. They are a copy, because log probabilities are the model's own.
func (w *Writer) discourageEnding(logits []float32) []float32 {
	const penalty = 1e4
	logits = slices.Clone(logits)
	for t := range logits {
		if w.options.Vocab.Kind(vocab.Token(t)) == vocab.End {
			logits[t] -= penalty
		}
	}
	return logits
}
