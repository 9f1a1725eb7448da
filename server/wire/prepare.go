package wire

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"

	"tcserve/chat"
)

// DecodeRequest is [Decode] for a body that translate turns into a request. It then allows for
// the habits of agent clients, which are the same whichever API they use.
func DecodeRequest(r io.Reader, translate func(body Field) *chat.Request) (*chat.Request, error) {
	var request *chat.Request
	if err := Decode(r, func(body Field) { request = translate(body) }); err != nil {
		return nil, err
	}
	request.Messages = withoutBillingLine(request.Messages)
	if isErrand(request) {
		request.Thinking = NoThought()
	}
	return request, nil
}

// Prepare returns the turn that a body asks for, or a refusal that names fields as the body does.
// A request with no prompt at all only loads its model, and its turn says nothing.
func Prepare(r *http.Request, backend chat.Backend, translate func(body Field) *chat.Request) (chat.Turn, error) {
	var sent places
	request, err := DecodeRequest(r.Body, func(body Field) *chat.Request {
		sent = body.notes.places
		return translate(body)
	})
	if err != nil {
		return nil, err
	}
	if len(request.Messages) == 0 && request.Raw == nil {
		return load(r.Context(), backend, request.Model)
	}
	turn, err := backend.Prepare(r.Context(), request)
	return turn, sent.respell(err, request.Tools)
}

func load(ctx context.Context, backend chat.Backend, model string) (chat.Turn, error) {
	unrun, err := backend.Prepare(ctx, &chat.Request{Model: model, Raw: &chat.RawPrompt{Text: "."}})
	if err != nil {
		return nil, err
	}
	return emptyTurn(unrun.Model()), nil
}

// An emptyTurn is the name of the model that it would have asked.
type emptyTurn string

func (t emptyTurn) Model() string   { return string(t) }
func (emptyTurn) PromptTokens() int { return 0 }

func (emptyTurn) Run(context.Context) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		yield(chat.Event{Kind: chat.Done, Finish: chat.FinishStop}, nil)
	}
}

// CountTokens returns the length of the prompt that a request would have, even if it is too
// long to run. Translate is given a history that refuses no media.
func CountTokens(r *http.Request, backend chat.Backend, translate func(body Field, history History) *chat.Request) (int, error) {
	turn, err := Prepare(r, backend, func(body Field) *chat.Request { return translate(body, History{counting: true}) })
	if err == nil {
		return turn.PromptTokens(), nil
	}
	if refusal, ok := errors.AsType[*chat.Error](err); ok && refusal.Kind == chat.Overflow {
		return refusal.Tokens, nil
	}
	return 0, err
}
