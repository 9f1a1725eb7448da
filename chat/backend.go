package chat

import (
	"context"
	"iter"
)

// A Backend is a [Runner] whose models go by names, and come and go from memory.
type Backend interface {
	Runner
	// Find returns the model that a request with this name would reach, or else a [NotFound] error.
	Find(name string) (Model, error)
	// Unload frees that model's memory as soon as it has no request. The next one loads it again.
	Unload(name string) (Model, error)
}

// A Runner answers requests. It is safe for concurrent use.
type Runner interface {
	// Models lists what can be served.
	Models() []Model
	// Health returns nil when requests can run, and otherwise the reason.
	Health() error
	// Prepare does all that can refuse a request, so that a refusal can have its own
	// HTTP status. A refusal is an [*Error]. It may load the model, which then
	// stays until ctx ends. The request is read even after its reply, so it must not change.
	Prepare(ctx context.Context, request *Request) (Turn, error)
	// Tokenize returns the tokens of a text.
	Tokenize(ctx context.Context, model, text string, o TokenizeOptions) ([]int32, error)
	// Detokenize returns the bytes of each token, which may be part of a character.
	Detokenize(ctx context.Context, model string, tokens []int32) ([]string, error)
}

// TokenizeOptions say how a text becomes tokens.
type TokenizeOptions struct {
	Start   bool // Begin with the model's first token, if its prompts do.
	Control bool // The spelling of a control token becomes that token.
}

// A Turn is an accepted request.
type Turn interface {
	// Model returns the real name of the model that will answer.
	Model() string
	// PromptTokens returns the length of the whole prompt.
	PromptTokens() int
	// Run generates the reply, once. The sequence ends with a [Done] event or an error.
	// Leaving it early, or cancelling ctx, stops the work.
	Run(ctx context.Context) iter.Seq2[Event, error]
}

// A Model describes a model that is being served.
type Model struct {
	Name   string
	Window int // The most tokens that a prompt and its reply may hold together.

	Architecture string // As its file names it.
	Bytes        int64  // The size of its file.
	Thinks       bool

	Loaded           bool
	Running, Waiting int // Its requests, now.
}
