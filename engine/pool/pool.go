// Package pool serves several models as one [chat.Backend]. A request's model name picks one, which
// is loaded if need be, after the least recently used have left it room.
//
// Invariants: one model is being loaded or unloaded at a time. None is unloaded under a request.
// A model that has been told to leave takes no new requests, so a load cannot be starved.
package pool

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"tcserve/chat"
)

// maxRequests bounds a model's requests that run or wait. Agents send bursts of about 25.
const maxRequests = 256

// retryPause is how long a failed load is remembered. Each try may push out a model that works.
const retryPause = 30 * time.Second

var (
	errStarting = &chat.Error{Kind: chat.Unavailable, Message: "the model is still loading"}
	errClosed   = &chat.Error{Kind: chat.Unavailable, Message: "the server is shutting down"}
	errFull     = &chat.Error{Kind: chat.Unavailable, Message: fmt.Sprintf("%d requests are already running or waiting", maxRequests)}
)

// An Engine runs one model, in memory.
type Engine interface {
	chat.Runner
	Close()
}

// A Model is one that the pool can serve.
type Model struct {
	Listing chat.Model // What is known of it before it is first loaded.
	Given   string     // The name that it was chosen by, which outranks one that another model answers to.
	// Answers reports whether any other name means this model.
	Answers func(name string) bool
	// Open loads the model. Before it takes memory it calls reserve with the share of the machine
	// that it will then hold, which returns once that is free.
	Open func(ctx context.Context, reserve func(share float64) error) (Engine, error)
}

// A Pool is a set of models. It is safe for concurrent use.
type Pool struct {
	members []*member
	idle    time.Duration
	started atomic.Bool

	life context.Context //nolint:containedctx // A load outlasts the request that began it.
	end  context.CancelFunc

	changing chan struct{} // Its one place is held across each load and unload.
	loaded   []*stay       // Belongs to the holder of changing.

	mu sync.Mutex // Guards the members and their stays, and is never held while waiting.
}

type member struct {
	Model
	stay  *stay      // The one that takes new requests, or nil.
	held  *stay      // The one whose engine is in memory, or nil. It may be on its way out.
	known chat.Model // Its listing, as it was last loaded.
}

// New returns a pool with nothing loaded. Unless idle is zero, a model that has had no request for
// that long is unloaded.
func New(models []Model, idle time.Duration) *Pool {
	p := &Pool{idle: idle, changing: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancel(context.Background())
	for _, m := range models {
		p.members = append(p.members, &member{Model: m, known: m.Listing})
	}
	return p
}

// Start loads the first model. The pool is not healthy until it has.
func (p *Pool) Start(ctx context.Context) error {
	_, release, err := p.acquire(ctx, p.members[0].Listing.Name)
	if err == nil {
		p.started.Store(true)
		release()
	}
	return err
}

// Close abandons any load, ends the running requests and unloads every model.
func (p *Pool) Close() {
	p.end()
	defer p.beginChange()()
	for len(p.loaded) > 0 {
		p.unload(p.loaded[0], "the server is stopping")
	}
}

// Models implements [chat.Backend].
func (p *Pool) Models() []chat.Model {
	models := make([]chat.Model, len(p.members))
	for i, m := range p.members {
		models[i] = p.describe(m)
	}
	return models
}

// Find implements [chat.Backend].
func (p *Pool) Find(name string) (chat.Model, error) {
	m, err := p.route(name)
	if err != nil {
		return chat.Model{}, err
	}
	return p.describe(m), nil
}

// Unload implements [chat.Backend].
func (p *Pool) Unload(name string) (chat.Model, error) {
	m, err := p.route(name)
	if err != nil {
		return chat.Model{}, err
	}
	p.mu.Lock()
	s := m.stay
	if s != nil {
		s.unwanted = true
	}
	p.mu.Unlock()
	if s != nil {
		p.unloadIfIdle(s)
	}
	return p.describe(m), nil
}

func (p *Pool) describe(m *member) chat.Model {
	p.mu.Lock()
	defer p.mu.Unlock()
	listing := m.known
	users := 0
	if m.held != nil {
		listing, users = m.held.engine.Models()[0], m.held.users
	}
	if m.stay != nil && m.stay != m.held {
		users += m.stay.users
	}
	listing.Waiting = max(users-listing.Running, 0)
	return listing
}

// Health implements [chat.Backend]. A model that is not loaded counts as healthy.
func (p *Pool) Health() error {
	if !p.started.Load() {
		return errStarting
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.members {
		if m.held != nil {
			if err := m.held.engine.Health(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Prepare implements [chat.Backend].
func (p *Pool) Prepare(ctx context.Context, request *chat.Request) (chat.Turn, error) {
	engine, release, err := p.acquire(ctx, request.Model)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, release)
	return engine.Prepare(ctx, request)
}

// Tokenize implements [chat.Backend].
func (p *Pool) Tokenize(ctx context.Context, model, text string, o chat.TokenizeOptions) ([]int32, error) {
	engine, release, err := p.acquire(ctx, model)
	if err != nil {
		return nil, err
	}
	defer release()
	return engine.Tokenize(ctx, model, text, o)
}

// Detokenize implements [chat.Backend].
func (p *Pool) Detokenize(ctx context.Context, model string, tokens []int32) ([]string, error) {
	engine, release, err := p.acquire(ctx, model)
	if err != nil {
		return nil, err
	}
	defer release()
	return engine.Detokenize(ctx, model, tokens)
}
