package chat

import (
	"strings"
	"time"
)

// An Event is one step of a reply. Its text is always valid UTF-8.
type Event struct {
	Kind EventKind
	Text string // Of ReasoningDelta, TextDelta and ArgumentsDelta.

	CallID   string // Of CallStart; unique across all replies.
	CallName string // Of CallStart.

	Logprobs []Logprob // Of TextDelta, if the request asks: the tokens that start in its text.

	Finish Finish // Of Done.
	Stop   string // Of Done: the stop string that ended the reply, if one did.
	Usage  Usage  // Of Done.
	Work   Work   // Of Done.
}

// An EventKind says what an event holds.
type EventKind uint8

// The kinds of event. Calls never overlap: each is a CallStart, its ArgumentsDeltas and a
// CallEnd. A call that was cut short has no CallEnd, and the reply finishes with FinishLength.
const (
	ReasoningDelta EventKind = iota + 1
	TextDelta
	CallStart
	ArgumentsDelta
	CallEnd
	Done // Always the last.
)

// A Finish says why a reply ended.
type Finish uint8

// The reasons to finish.
const (
	FinishStop   Finish = iota + 1 // The model ended its turn, or wrote a stop string.
	FinishCalls                    // The model ended its turn with calls.
	FinishLength                   // A token limit, or the model was repeating itself.
)

// Usage counts a turn's tokens.
type Usage struct {
	Prompt     int // All of the prompt.
	Cached     int // The part of Prompt that was not computed again.
	Completion int // All that the model wrote.
	Reasoning  int // The part of Completion that was thought.
}

// Work says how a reply was computed. Operators see it, and clients do not.
type Work struct {
	Queued         time.Duration // Spent waiting for a slot.
	Reading        time.Duration // From then until the first token.
	Writing        time.Duration // From then until the end.
	Forced         int           // Tokens that the grammar left no choice about.
	Drafted        int           // Tokens that were guessed from earlier text.
	DraftsAccepted int           // The part of Drafted that the model then chose.
}

// A Logprob is a token's log probability before any sampling setting or grammar.
type Logprob struct {
	Token string // Its bytes, which may be part of a character.
	Value float64
	Top   []Logprob // The likeliest tokens at its place.
}

// A Reply is an event stream folded up. The zero value is ready for use.
type Reply struct {
	Logprobs []Logprob
	Finish   Finish
	Stop     string
	Usage    Usage

	reasoning, text, arguments strings.Builder
	calls                      []Call
	ended                      int // How many of the calls are whole.
}

// Add folds in the next event.
func (r *Reply) Add(e Event) {
	switch e.Kind {
	case ReasoningDelta:
		r.reasoning.WriteString(e.Text)
	case TextDelta:
		r.text.WriteString(e.Text)
		r.Logprobs = append(r.Logprobs, e.Logprobs...)
	case CallStart:
		r.calls = append(r.calls, Call{ID: e.CallID, Name: e.CallName})
		r.arguments.Reset()
	case ArgumentsDelta:
		r.arguments.WriteString(e.Text)
		r.calls[len(r.calls)-1].Arguments = r.arguments.String()
	case CallEnd:
		r.ended = len(r.calls)
	case Done:
		r.Finish, r.Stop, r.Usage = e.Finish, e.Stop, e.Usage
	}
}

// Message returns the assistant's message so far. A call that was cut short keeps its
// unfinished arguments, so that it cannot be mistaken for a whole one.
func (r *Reply) Message() Message {
	return Message{Role: Assistant, Text: r.text.String(), Reasoning: r.reasoning.String(), Calls: r.calls}
}

// WholeCalls returns the calls so far that were not cut short.
func (r *Reply) WholeCalls() []Call { return r.calls[:r.ended] }
