// Package generate writes one reply, token by token: it samples under the turn's grammar, adds
// the tokens that the grammar or the thinking budget dictates, and decides when to stop.
//
// Every token passes through the matcher before the reader sees it, so whatever is delivered is
// a prefix of something that the grammar admits.
package generate

import (
	"tcserve/chat"
	"tcserve/engine/sampler"
	"tcserve/turn"
	"tcserve/vocab"
)

// Options are what a Writer needs beside its turn.
type Options struct {
	Vocab     *vocab.Vocab
	Tokenizer vocab.Tokenizer
	Sampling  sampler.Settings

	Logprobs    bool
	TopLogprobs int

	// Emit receives every event but the last, which Result returns. It must not wait.
	Emit func(...chat.Event)
}

// A Writer writes a turn's reply. It belongs to one goroutine at a time.
type Writer struct {
	options Options
	turn    *turn.Turn
	matcher turn.Matcher
	reader  *turn.Reader
	sampler *sampler.Sampler
	loops   loopDetector
	backlog backlog

	tokens   []vocab.Token
	returned int // How many of them the scheduler has.
	thought  int
	forced   int
	// owesAnswer is set from when a thought was closed for the model until it has said something.
	owesAnswer bool

	done bool
	last chat.Event
	err  error
}

// New returns a writer at the start of a turn's reply.
func New(t *turn.Turn, o Options) *Writer {
	return &Writer{options: o, turn: t, matcher: t.NewMatcher(), reader: t.NewReader(), sampler: sampler.New(o.Sampling)}
}

// Result returns the Done event, with the reply's share of the usage, or why there is none.
func (w *Writer) Result() (chat.Event, error) {
	w.last.Usage.Completion, w.last.Usage.Reasoning = len(w.tokens), w.thought
	return w.last, w.err
}

// Forced returns how many of the reply's tokens were not sampled.
func (w *Writer) Forced() int { return w.forced }

// Begin returns the tokens that the reply has to start with.
func (w *Writer) Begin() (tokens []vocab.Token, done bool) {
	return w.advance(w.addDictated)
}

// Next samples a token, and returns it with those that have to follow it.
func (w *Writer) Next(logits []float32) (tokens []vocab.Token, done bool) {
	return w.advance(func() {
		w.sample(logits)
		w.addDictated()
	})
}

// WantsDrafts reports whether the reply is in a call, whose arguments often copy earlier text.
func (w *Writer) WantsDrafts() bool { return w.reader.Phase() == turn.Calling }

// Admits returns how many of the tokens could come next.
func (w *Writer) Admits(tokens []vocab.Token) int {
	defer func() { _ = recover() }() // If the fault matters, Next meets it too and reports it.
	matcher := w.matcher.Clone()
	for i, t := range tokens {
		if len(w.tokens)+i+1 >= w.turn.MaxTokens || w.options.Vocab.Kind(t) == vocab.End || !matcher.Accept(t) {
			return i
		}
	}
	return len(tokens)
}

// advance runs a step. A fault in it ends this reply alone, not the loop that all replies share.
func (w *Writer) advance(step func()) (tokens []vocab.Token, done bool) {
	if err := chat.Contain(func() error { step(); return nil }); err != nil {
		w.fail(err)
	}
	tokens, w.returned = w.tokens[w.returned:], len(w.tokens)
	return tokens, w.done
}

func (w *Writer) sample(logits []float32) {
	steered := logits
	if w.owesAnswer = w.owesAnswer && !w.reader.Answered() && w.reader.Phase() != turn.Calling; w.owesAnswer {
		steered = w.discourageEnding(logits)
	}
	// A penalty would steer a call's arguments away from the text that they have to copy.
	t, err := w.sampler.Sample(steered, endingThoughts{w.matcher, w}, w.reader.Phase() != turn.Calling)
	if w.matcher.Err() != nil {
		err = chat.Invalidf("grammar", "%v", w.matcher.Err())
	}
	if err != nil {
		w.fail(err)
		return
	}
	if w.endsThought(t) {
		w.closeThought()
		return
	}
	w.add(t, logits)
}

// add appends a token that the grammar allows. Logits is nil if it was not sampled.
func (w *Writer) add(t vocab.Token, logits []float32) {
	w.tokens = append(w.tokens, t)
	if w.options.Vocab.Kind(t) == vocab.End {
		w.finish(false)
		return
	}
	if !w.matcher.Accept(t) {
		w.fail(chat.Invalidf("grammar", "cannot go on: %v", w.matcher.Err()))
		return
	}
	if w.reader.Phase() == turn.Thinking {
		w.thought++
	}
	events := w.reader.Feed(t)
	w.matcher = w.reader.Narrow(w.matcher)
	if w.options.Logprobs && logits != nil && w.reader.Phase() == turn.Answering {
		w.backlog.add(sampler.Logprob(logits, t, w.options.TopLogprobs, w.options.Vocab))
	}
	w.emit(events)
	if w.options.Logprobs {
		w.backlog.keep(w.reader.Held())
	}
	if w.reader.Phase() != turn.Calling && !w.options.Vocab.IsMarker(t) {
		w.sampler.Count(t)
	}
	w.loops.observe(w.tokens)

	closable := w.reader.Phase() == turn.Thinking && !w.matcher.IsZero()
	switch {
	case w.reader.Stopped() || w.reader.Err() != nil:
		w.finish(false)
	case len(w.tokens) >= w.turn.MaxTokens || w.loops.stuck && !closable:
		w.finish(true)
	}
}

func (w *Writer) emit(events []chat.Event) {
	for i, e := range events {
		if e.Kind == chat.TextDelta {
			events[i].Logprobs = w.backlog.take(e.Text)
		}
	}
	w.options.Emit(events...)
}

func (w *Writer) finish(cut bool) {
	events := w.reader.Finish(cut)
	if err := w.reader.Err(); err != nil {
		w.fail(err)
		return
	}
	w.emit(events[:len(events)-1])
	w.last, w.done = events[len(events)-1], true
}

func (w *Writer) fail(err error) { w.err, w.done = err, true }
