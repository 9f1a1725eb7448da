package openai

import (
	"context"
	"net/http"
	"strings"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A reply about tokens takes up to a hundred times the memory of its request, so these routes have
// limits of their own.
const (
	maxTokenizeBytes = 4 << 20 // About a million tokens.
	maxPiecesBytes   = 1 << 20
	maxTokenRequests = 2 // At once; others wait.
)

func (h handlers) inTurn(next wire.Handler) wire.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case h.tokenRequests <- struct{}{}:
			defer func() { <-h.tokenRequests }()
			return next(w, r)
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
}

// tokenize takes llama-server's request, and vLLM's names for its fields.
func (h handlers) tokenize(r *http.Request) (any, error) {
	var model, text string
	var options chat.TokenizeOptions
	var withPieces bool
	err := wire.Decode(r.Body, func(body wire.Field) {
		model = body.Get("model").Text()
		limit := maxTokenizeBytes
		if withPieces = body.Get("with_pieces").BoolOr(false); withPieces {
			limit = maxPiecesBytes
		}
		content := body.FirstOf("content", "prompt").Required()
		if text = content.Text(); len(text) > limit {
			content.Refuse("is over the limit of %d MiB", limit>>20)
		}
		options.Start = body.FirstOf("add_special", "add_special_tokens").BoolOr(false)
		options.Control = body.Get("parse_special").BoolOr(true)
	})
	if err != nil {
		return nil, err
	}
	tokens, err := h.backend.Tokenize(r.Context(), model, text, options)
	var list any = tokens
	if err == nil && withPieces {
		list, err = h.spell(r.Context(), model, tokens)
	}
	return map[string]any{"tokens": list, "count": len(tokens)}, err
}

type spelledToken struct {
	ID    int32 `json:"id"`
	Piece any   `json:"piece"` // Text, or the bytes of part of a character.
}

func (h handlers) spell(ctx context.Context, model string, tokens []int32) ([]spelledToken, error) {
	pieces, err := h.backend.Detokenize(ctx, model, tokens)
	spelled := make([]spelledToken, len(pieces))
	for i, piece := range pieces {
		spelled[i] = spelledToken{tokens[i], piece}
		if !utf8.ValidString(piece) {
			spelled[i].Piece = wire.Bytes(piece)
		}
	}
	return spelled, err
}

func (h handlers) detokenize(r *http.Request) (any, error) {
	var model string
	var tokens []int32
	err := wire.Decode(r.Body, func(body wire.Field) {
		model = body.Get("model").Text()
		tokens = readTokens(body.Get("tokens").Required())
	})
	if err != nil {
		return nil, err
	}
	pieces, err := h.backend.Detokenize(r.Context(), model, tokens)
	return map[string]string{"content": strings.Join(pieces, "")}, err
}
