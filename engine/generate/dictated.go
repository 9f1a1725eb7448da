package generate

import (
	"slices"
	"strings"

	"tcserve/turn"
	"tcserve/vocab"
)

const (
	// contextTokens of the reply are tokenized again with forced text, as its left-hand context.
	contextTokens = 4
	// maxForcedBytes keeps a long constant from holding up the loop; the rest follows a token later.
	maxForcedBytes = 1024
)

// addDictated adds the tokens that need no sampling.
func (w *Writer) addDictated() {
	if !w.done && w.reader.Phase() == turn.Thinking && (w.thought >= w.turn.ThoughtBudget || w.loops.stuck) {
		w.closeThought()
	}
	// A forced token has no logits to report.
	if !w.done && !w.options.Logprobs {
		if tokens := w.forcedTokens(); w.allows(tokens) {
			w.force(tokens)
		}
	}
}

func (w *Writer) allows(tokens []vocab.Token) bool {
	if len(tokens) == 0 {
		return false
	}
	matcher := w.matcher.Clone()
	return !slices.ContainsFunc(tokens, func(t vocab.Token) bool { return !matcher.Accept(t) })
}

func (w *Writer) force(tokens []vocab.Token) {
	for _, t := range tokens {
		if !w.done {
			w.forced++
			w.add(t, nil)
		}
	}
}

// forcedTokens spells the bytes that the grammar dictates as the model would have. Forcing bytes
// is safe but forcing tokens is not: after `"user` a model that knows `"userId` as one token
// can only go on to another key. So the last tokens are left to the model wherever a longer one
// could start there and run past the forced text.
func (w *Writer) forcedTokens() []vocab.Token {
	forced := w.matcher.Forced()
	if forced == "" {
		return nil
	}
	forced = strings.ToValidUTF8(forced[:min(len(forced), maxForcedBytes)], "")
	tokens := w.tokenizeNext(forced)
	v := w.options.Vocab
	rest := forced
	for i, t := range tokens {
		piece := v.Piece(t)
		if !strings.HasPrefix(rest, piece) || !v.IsMarker(t) && v.Extends(rest) {
			return tokens[:i]
		}
		rest = rest[len(piece):]
	}
	return tokens
}

// tokenizeNext returns the tokens that text has when it follows the reply, or none if the
// tokenizer would not end a token where the reply ends.
func (w *Writer) tokenizeNext(text string) []vocab.Token {
	v := w.options.Vocab
	start := len(w.tokens)
	for start > 0 && len(w.tokens)-start < contextTokens && !v.IsMarker(w.tokens[start-1]) {
		start--
	}
	var context strings.Builder
	for _, t := range w.tokens[start:] {
		context.WriteString(v.Piece(t))
	}
	tokens := w.options.Tokenizer.Tokenize(strings.ToValidUTF8(context.String(), "")+text, false)

	// Counting from the end passes over a space that the tokenizer may have put in front.
	for i, size := len(tokens), 0; i > 0 && size < len(text); {
		i--
		if size += len(v.Piece(tokens[i])); size == len(text) {
			return tokens[i:]
		}
	}
	return nil
}
