package turn

import (
	"crypto/rand"
	"fmt"
	"math"
	"strings"

	"tcserve/chat"
	"tcserve/grammar/schema"
	"tcserve/parser"
	"tcserve/vocab"
)

// A Phase is the part of a reply that is being written.
type Phase = parser.Phase

// The phases.
const (
	Thinking  = parser.Thinking
	Answering = parser.Answering
	Calling   = parser.Calling
)

// maxRepeats is how often one reply may make the very same call before it counts as stuck.
const maxRepeats = 8

// A Reader turns a reply's tokens into events. It is for one goroutine at a time.
type Reader struct {
	turn   *Turn
	parser *parser.Parser
	stops  stopper
	events []chat.Event // Those of the token being read.
	// These follow the reply for as long as it may be either their markup or an answer with a grammar.
	thought, calls Matcher

	call      chat.Event      // The start of the call being written.
	arguments strings.Builder // Its arguments so far.
	answer    strings.Builder // Text that awaits its check.
	made      map[[2]string]int
	answered  bool
	stuck     bool
	err       error
}

// NewReader returns a reader at the start of the reply.
func (t *Turn) NewReader() *Reader {
	return &Reader{
		turn: t, parser: t.spec.NewParser(), stops: stopper{stops: t.request.Stop},
		thought: t.thought.Clone(), calls: t.calls.Clone(), made: map[[2]string]int{},
	}
}

// Feed reads the next token, which must not be an End token, and returns the events it completes.
func (r *Reader) Feed(t vocab.Token) []chat.Event {
	if !r.thought.Accept(t) {
		r.thought = Matcher{}
	}
	if !r.calls.Accept(t) {
		r.calls = Matcher{}
		r.parser.RuleOutCalls()
	}
	v := r.turn.encoder.vocab
	r.read(r.parser.Feed(v.Piece(t), v.Kind(t) == vocab.Control))
	return r.events
}

// Narrow returns the matcher for the rest of the reply, given the one that has followed it so far.
// Once a thought or a call has begun, the answer's grammar no longer offers another way on.
func (r *Reader) Narrow(m Matcher) Matcher {
	switch {
	case r.parser.Committed() && !r.calls.IsZero():
		m, r.thought, r.calls = r.calls, Matcher{}, Matcher{}
	case r.Phase() == Thinking && !r.thought.IsZero():
		m, r.thought = r.thought, Matcher{}
	}
	return m
}

// Finish returns the last events, which end with Done. Cut says that a limit ended the reply.
func (r *Reader) Finish(cut bool) []chat.Event {
	r.read(r.parser.Finish(cut))
	r.addText(r.stops.release())
	done := chat.Event{Kind: chat.Done, Finish: chat.FinishStop, Stop: r.stops.found}
	switch {
	case r.stuck || cut && r.stops.found == "" || r.call.CallID != "":
		done.Finish = chat.FinishLength
	case len(r.made) > 0:
		done.Finish = chat.FinishCalls
	}
	if text := r.answer.String(); text != "" && r.mayDeliver(r.turn.continued+text, done.Finish) {
		r.events = append(r.events, chat.Event{Kind: chat.TextDelta, Text: text})
	}
	return append(r.events, done)
}

// mayDeliver checks an answer that was held back, unless a limit or a stop string cut it short.
func (r *Reader) mayDeliver(answer string, finish chat.Finish) bool {
	cut := finish == chat.FinishLength
	if !cut && r.stops.found != "" {
		_, err := chat.ParseJSON(answer)
		cut = err != nil
	}
	return cut || r.passes(r.turn.checkedAnswer, "response_format", answer)
}

// Stopped reports whether the reply is over, at a stop string or because its calls repeat.
func (r *Reader) Stopped() bool { return r.stuck || r.stops.found != "" }

// Err reports a strict call or answer that broke its schema. None of it was delivered.
func (r *Reader) Err() error { return r.err }

// Phase returns the part of the reply that the next token belongs to.
func (r *Reader) Phase() Phase { return r.parser.Phase() }

// Answered reports whether the answer has any text, even if all of it is held back.
func (r *Reader) Answered() bool { return r.answered }

// Held returns at most how many of the last bytes read may yet come out as the answer's text.
func (r *Reader) Held() int {
	if r.answer.Len() > 0 || r.stops.held != "" {
		return math.MaxInt // Any amount of markup may have followed it.
	}
	return r.parser.Held()
}

// ThoughtCloser returns tokens that end the thought from here, or none if it cannot be ended.
func (r *Reader) ThoughtCloser() []vocab.Token {
	if r.turn.request.Unconstrained {
		return nil
	}
	return r.turn.encoder.encodeInside(r.parser.ThoughtCloser())
}

func (r *Reader) read(events []chat.Event) {
	r.events = nil
	for _, e := range events {
		switch {
		case r.Stopped() || r.err != nil:
		case e.Kind == chat.TextDelta:
			r.answered = true
			r.addText(r.stops.pass(e.Text))
		case e.Kind == chat.ReasoningDelta:
			r.events = append(r.events, e)
		default:
			r.addText(r.stops.release())
			r.readCall(e)
		}
	}
}

func (r *Reader) addText(text string) {
	switch {
	case text == "":
	case r.turn.checkedAnswer != nil:
		r.answer.WriteString(text)
	default:
		r.events = append(r.events, chat.Event{Kind: chat.TextDelta, Text: text})
	}
}

// readCall streams a call, unless its grammar is looser than its strict schema. Such a call is
// delivered whole, once it has passed.
func (r *Reader) readCall(e chat.Event) {
	if e.Kind == chat.CallStart {
		e.CallID = "call_" + rand.Text()
		r.call = e
		r.arguments.Reset()
	}
	r.arguments.WriteString(e.Text)
	checked := r.turn.checkedTools[r.call.CallName]
	if checked == nil {
		r.events = append(r.events, e)
	}
	if e.Kind != chat.CallEnd {
		return
	}
	arguments := r.arguments.String()
	if checked != nil && r.passes(checked, fmt.Sprintf("tool %q", r.call.CallName), arguments) {
		r.events = append(r.events, r.call, chat.Event{Kind: chat.ArgumentsDelta, Text: arguments}, e)
	}
	key := [2]string{r.call.CallName, arguments}
	r.made[key]++
	r.call, r.stuck = chat.Event{}, r.made[key] >= maxRepeats && !r.turn.request.Unconstrained
}

func (r *Reader) passes(s *schema.Schema, subject, text string) bool {
	value, err := chat.ParseJSON(text)
	if err == nil {
		err = s.Validate(value)
	}
	if err != nil {
		r.err = &chat.Error{Kind: chat.Invalid, Message: fmt.Sprintf(
			"the model broke the strict schema of %s in a keyword that cannot be enforced while sampling: %v", subject, err)}
	}
	return err == nil
}
