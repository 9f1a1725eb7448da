// Package agent runs a conversation in which a model uses tools: as a loop of calls, as a plan, or
// through programs. It knows no terminal and no particular tool.
//
// Every call, in every mode, passes the guard and then the gate. History only grows, so that the
// server's cache holds, until it nears the window and is summarised. However a turn ends, each call
// in the history has its result.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/tool"
)

// DefaultMaxSteps is how many replies a turn may take.
const DefaultMaxSteps = 15

// ErrUnfinished is wrapped by the error of a turn in which the model came to no answer.
var ErrUnfinished = errors.New("stopped without an answer")

// A Mode is a way of using the tools.
type Mode int

// The modes.
const (
	Loop Mode = iota // The model calls tools until it answers.
	Plan             // It fixes the calls first, and they run without it.
	Code             // It writes programs that call the tools.
)

// A Completer gets the model's replies, as an [llm.Client] does.
type Completer interface {
	Complete(ctx context.Context, r llm.Request, onDelta func(llm.Delta)) (llm.Reply, error)
}

// Options set up an agent. The functions may be nil, and are called on Ask's goroutine.
type Options struct {
	Client   Completer
	Model    llm.Model
	System   string
	Tools    []tool.Tool
	Mode     Mode
	MaxSteps int // Zero means DefaultMaxSteps.
	// WholeResults sends each result however long it is, and not cut to a share of the window.
	WholeResults bool

	// Approve returns why a risky action must not run. Without it, none does.
	Approve func(context.Context, tool.Approval) error
	Observe func(Event)
	// Forget is called when earlier results leave the conversation.
	Forget func()
}

// An Agent is one conversation. One goroutine uses it at a time.
type Agent struct {
	options  Options
	declared []chat.Tool
	guard    *guard.Guard
	history  []chat.Message
	// The server counted the first countedMessages of the history as countedTokens.
	countedMessages, countedTokens int
	// unseen are the Seen functions of results that the model has not been sent yet.
	unseen []func()
	// callIDs are those in the history.
	callIDs map[string]bool
}

// An Outcome is what a turn came to, also if it failed.
type Outcome struct {
	Answer   string
	Requests int
	Tokens   int // Written by the model.
	Refused  int // Actions that the gate stopped.
}

// New returns an agent with an empty conversation.
func New(o Options) *Agent {
	o.MaxSteps = cmp.Or(o.MaxSteps, DefaultMaxSteps)
	if o.Approve == nil {
		o.Approve = func(context.Context, tool.Approval) error { return errors.New("nobody can approve it") }
	}
	if o.Observe == nil {
		o.Observe = func(Event) {}
	}
	if o.Forget == nil {
		o.Forget = func() {}
	}
	a := &Agent{options: o}
	for _, t := range o.Tools {
		a.declared = append(a.declared, t.Tool)
	}
	a.guard = guard.New(a.declared)
	a.Clear()
	return a
}

// Clear starts a new conversation.
func (a *Agent) Clear() {
	system := a.options.System
	switch a.options.Mode {
	case Plan:
		system += planInstructions(a.options.Tools)
	case Code:
		system += codeInstructions(a.options.Tools)
	}
	a.unseen, a.callIDs = nil, map[string]bool{}
	a.restart(chat.Message{Role: chat.System, Text: system})
}

func (a *Agent) restart(history ...chat.Message) {
	a.history, a.countedMessages, a.countedTokens = history, 0, 0
	a.options.Forget()
}

// SetModel goes on with another model.
func (a *Agent) SetModel(model llm.Model) { a.options.Model = model }

// History returns the conversation so far.
func (a *Agent) History() []chat.Message { return slices.Clone(a.history) }

func (a *Agent) say(text string) {
	a.history = append(a.history, chat.Message{Role: chat.User, Text: text})
}

// A turn is the work on one prompt.
type turn struct {
	*Agent
	Outcome
	prompt string
	steps  int
	// failures counts, by call, the failures since anything last changed.
	failures map[string]int
	refusals map[string]error
}

// Ask works on a prompt until the model answers. The conversation can go on after any error.
func (a *Agent) Ask(ctx context.Context, prompt string) (Outcome, error) {
	t := &turn{Agent: a, prompt: prompt, failures: map[string]int{}, refusals: map[string]error{}}
	var err error
	switch a.options.Mode {
	case Loop:
		err = t.loop(ctx)
	case Plan:
		err = t.plan(ctx)
	case Code:
		err = t.code(ctx)
	}
	if err != nil {
		t.closeEarly(ctx)
	}
	return t.Outcome, err
}

// closeEarly ends the history with an assistant's message, since some templates insist that roles alternate.
func (t *turn) closeEarly(ctx context.Context) {
	last := len(t.history) - 1
	switch {
	case t.history[last].Role == chat.Assistant:
	case t.steps == 0 && ctx.Err() == nil: // The prompt may be what the server refused.
		t.history = t.history[:last]
	default:
		t.history = append(t.history, chat.Message{Role: chat.Assistant, Text: "(I was stopped here.)"})
	}
}

// step asks for the next reply, which the caller adds to the history. Its text goes to show.
func (t *turn) step(ctx context.Context, r llm.Request, show func(text string)) (llm.Reply, error) {
	if ctx.Err() != nil {
		return llm.Reply{}, context.Cause(ctx)
	}
	if t.steps == t.options.MaxSteps {
		return llm.Reply{}, fmt.Errorf("%w: the limit of %d steps was reached", ErrUnfinished, t.steps)
	}
	if t.nearsWindow() {
		if _, err := t.summarise(ctx); err != nil {
			return llm.Reply{}, err
		}
	}
	reply, err := t.next(ctx, r, show)
	if errors.Is(err, llm.ErrTooLong) {
		if shorter, _ := t.summarise(ctx); shorter { // If not, the first error says most.
			reply, err = t.next(ctx, r, show)
		}
	}
	if err != nil {
		return reply, err
	}
	t.steps++
	if reply.PromptTokens > 0 {
		t.countedMessages, t.countedTokens = len(t.history)+1, reply.PromptTokens+reply.Tokens
	}
	for _, seen := range t.unseen {
		seen()
	}
	t.unseen = nil
	return reply, nil
}

func (t *turn) next(ctx context.Context, r llm.Request, show func(string)) (llm.Reply, error) {
	r.Messages = t.history
	t.options.Observe(Waiting)
	return t.complete(ctx, r, func(d llm.Delta) {
		switch {
		case d.Calling:
			t.options.Observe(WritingCall)
		case d.Text != "":
			show(d.Text)
		case d.Thinking:
			t.options.Observe(Thinking)
		}
	})
}

func (t *turn) complete(ctx context.Context, r llm.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	r.Model = t.options.Model.Name
	pieces := 0 // About one for each token, for a reply that is interrupted or a server that does not count.
	reply, err := t.options.Client.Complete(ctx, r, func(d llm.Delta) {
		if d != (llm.Delta{}) {
			pieces++
		}
		onDelta(d)
	})
	t.Requests++
	t.Tokens += cmp.Or(reply.Tokens, pieces)
	return reply, err
}

func (t *turn) showText(text string) { t.options.Observe(Text(text)) }

// answer ends a turn with a reply that asks for nothing.
func (t *turn) answer(reply llm.Reply) error {
	t.history = append(t.history, reply.Message)
	t.Answer = guard.Answer(reply.Text)
	switch {
	case reply.Cut:
		return fmt.Errorf("%w: the reply was cut off", ErrUnfinished)
	case strings.TrimSpace(t.Answer) == "":
		return fmt.Errorf("%w: the reply was empty", ErrUnfinished)
	}
	return nil
}
