package chat

import (
	"context"
	"iter"
)

// A Backend answers requests. It is safe for concurrent use.
type Backend interface {
	// Models lists what can be served.
	Models() []Model
	// Health returns nil when requests can run, and otherwise the reason.
	Health() error
	// Prepare does all that can refuse a request, so that a refusal can have its own
	// HTTP status. A refusal is an [*Error]. A turn that is never run holds nothing.
	Prepare(ctx context.Context, request *Request) (Turn, error)
}

// A Turn is an accepted request.
type Turn interface {
	// Model returns the real name of the model that will answer.
	Model() string
	// Run generates the reply, once. The sequence ends with a [Done] event or an error.
	// Leaving it early, or cancelling ctx, stops the work.
	Run(ctx context.Context) iter.Seq2[Event, error]
}

// A Model describes a model that is being served.
type Model struct {
	Name   string
	Window int // The most tokens that a prompt and its reply may hold together.
}
