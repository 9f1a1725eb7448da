// Package engine serves chat requests from one model on llama.cpp. It joins the parts: package
// turn prepares a request, generate writes its reply, scheduler runs all replies on the device,
// and cache and disk keep what has been computed. Package pool serves several engines as one.
//
// A fault in one request's work ends that request alone.
package engine

import (
	"context"
	"slices"

	"tcserve/chat"
	"tcserve/engine/scheduler"
	"tcserve/turn"
	"tcserve/vocab"
)

// An Engine is a loaded model. It implements [chat.Runner].
type Engine struct {
	model     *Model
	info      Info
	listing   chat.Model
	opening   []vocab.Token // What the model's tokenizer puts before a prompt.
	planner   *turn.Planner
	scheduler *scheduler.Scheduler
	closers   []func()
}

// Info is what start-up tells the user.
type Info struct {
	Name     string
	Backend  string
	Threads  int
	Memory   MemoryPlan
	Spare    int64  // What the machine can spare for it.
	Advice   string // What would fit memory better; often empty.
	Template turn.Description
	CacheDir string // Empty when nothing is kept on disk.
}

func (e *Engine) atClose(closer func()) { e.closers = append(e.closers, closer) }

// Close ends the running requests, saves the cache and frees the model.
func (e *Engine) Close() {
	for _, closer := range slices.Backward(e.closers) {
		closer()
	}
}

// Info describes the engine.
func (e *Engine) Info() Info { return e.info }

// Models implements [chat.Runner].
func (e *Engine) Models() []chat.Model {
	m := e.listing
	m.Loaded, m.Running = true, e.scheduler.Active()
	return []chat.Model{m}
}

// Health implements [chat.Runner].
func (e *Engine) Health() error {
	if err := e.scheduler.Health(); err != nil {
		return &chat.Error{Kind: chat.Unavailable, Message: "the model is being restarted after a failure: " + err.Error()}
	}
	return nil
}

// Prepare implements [chat.Runner].
func (e *Engine) Prepare(ctx context.Context, request *chat.Request) (chat.Turn, error) {
	t, err := inTurn(ctx, func() (*turn.Turn, error) { return e.planner.Prepare(ctx, request) })
	if err != nil {
		return nil, err
	}
	return &run{engine: e, request: request, turn: t}, nil
}
