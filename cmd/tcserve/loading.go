package main

import (
	"context"
	"sync/atomic"

	"tcserve/chat"
	"tcserve/engine"
)

var errLoading = &chat.Error{Kind: chat.Unavailable, Message: "the model is still loading"}

// A loadingBackend stands in for an engine until it is ready.
type loadingBackend struct{ engine atomic.Pointer[engine.Engine] }

// load opens the engine. If ctx ends first it returns nothing, and leaves the rest to the
// process's exit, since llama.cpp cannot be interrupted.
func (b *loadingBackend) load(ctx context.Context, o engine.Options) (*engine.Engine, error) {
	loaded := make(chan error, 1)
	go func() {
		e, err := engine.Open(o)
		b.engine.Store(e)
		loaded <- err
	}()
	select {
	case err := <-loaded:
		return b.engine.Load(), err
	case <-ctx.Done():
		return nil, nil //nolint:nilnil // Being stopped is no failure.
	}
}

func (b *loadingBackend) Models() []chat.Model {
	if e := b.engine.Load(); e != nil {
		return e.Models()
	}
	return nil
}

func (b *loadingBackend) Find(name string) (chat.Model, error) {
	if e := b.engine.Load(); e != nil {
		return e.Find(name)
	}
	return chat.Model{}, errLoading
}

func (b *loadingBackend) Health() error {
	if e := b.engine.Load(); e != nil {
		return e.Health()
	}
	return errLoading
}

func (b *loadingBackend) Prepare(ctx context.Context, request *chat.Request) (chat.Turn, error) {
	if e := b.engine.Load(); e != nil {
		return e.Prepare(ctx, request)
	}
	return nil, errLoading
}

func (b *loadingBackend) Tokenize(ctx context.Context, model, text string, o chat.TokenizeOptions) ([]int32, error) {
	if e := b.engine.Load(); e != nil {
		return e.Tokenize(ctx, model, text, o)
	}
	return nil, errLoading
}

func (b *loadingBackend) Detokenize(ctx context.Context, model string, tokens []int32) ([]string, error) {
	if e := b.engine.Load(); e != nil {
		return e.Detokenize(ctx, model, tokens)
	}
	return nil, errLoading
}
