package engine

import (
	"context"
	"slices"

	"tcserve/chat"
	"tcserve/vocab"
)

// Tokenize implements [chat.Runner].
func (e *Engine) Tokenize(ctx context.Context, _, text string, o chat.TokenizeOptions) ([]vocab.Token, error) {
	tokens, err := inTurn(ctx, func() ([]vocab.Token, error) { return e.planner.Tokenize(ctx, text, o.Control) })
	if err == nil && o.Start && (len(tokens) == 0 || !slices.Contains(e.opening, tokens[0])) {
		tokens = slices.Concat(e.opening, tokens)
	}
	return tokens, err
}

// Detokenize implements [chat.Runner].
func (e *Engine) Detokenize(_ context.Context, _ string, tokens []vocab.Token) ([]string, error) {
	pieces := make([]string, len(tokens))
	for i, t := range tokens {
		if t < 0 || int(t) >= e.model.Vocab.Len() {
			return nil, chat.Invalidf("tokens", "%d is not one of the model's %d tokens", t, e.model.Vocab.Len())
		}
		pieces[i] = e.model.Vocab.Piece(t)
	}
	return pieces, nil
}
