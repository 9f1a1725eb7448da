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

// A Submission is a request, with where its parts were in the body.
type Submission struct {
	*chat.Request
	sent places
}

// Read decodes the body of r.
func Read(r *http.Request, translate func(body Field) *chat.Request) (s Submission, err error) {
	s.Request, err = DecodeRequest(r.Body, func(body Field) *chat.Request {
		s.sent = body.notes.places
		return translate(body)
	})
	return s, err
}

// Empty reports whether the request has no prompt at all.
func (s Submission) Empty() bool { return len(s.Messages) == 0 && s.Raw == nil }

// Prepare returns the request's turn, or a refusal that names fields as the body does.
// An empty request only loads its model, and its turn says nothing.
func (s Submission) Prepare(ctx context.Context, backend chat.Backend) (chat.Turn, error) {
	if s.Empty() {
		return load(ctx, backend, s.Model)
	}
	turn, err := backend.Prepare(ctx, s.Request)
	return turn, s.sent.respell(err, s.Tools)
}

// Prepare reads the body of r and prepares its turn.
func Prepare(r *http.Request, backend chat.Backend, translate func(body Field) *chat.Request) (chat.Turn, error) {
	s, err := Read(r, translate)
	if err != nil {
		return nil, err
	}
	return s.Prepare(r.Context(), backend)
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
