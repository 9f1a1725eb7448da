package parser

import (
	"strings"

	"tcserve/chat"
)

// A Parser turns the tokens of one reply into events. Unless its format is [Format.Unconstrained],
// it expects text that the grammar admits; once a call departs from that, it delivers nothing more.
type Parser struct {
	input
	spec   *Spec
	format *Format
	step   step
	phase  Phase

	head                  pattern
	thoughtEnd, answerEnd *stop
	answerClose           pattern // The part of answerEnd that is not a call.
	callAhead             pattern // At the start of an answer.

	committed bool
	cut       bool            // A limit ended the reply.
	closed    bool            // The markup that ends the calls has been read.
	held      strings.Builder // Unconstrained calls, until the reply ends.

	events  []chat.Event
	kind    chat.EventKind // Of pending.
	pending strings.Builder
}

// A step reads what it can. It returns the step to go on with, or nil to be run again when there
// is more input.
type step func() step

// A Phase says what the model is writing.
type Phase uint8

// The phases.
const (
	Thinking Phase = iota + 1
	Answering
	Calling
)

// NewParser returns a parser for one reply.
func (s *Spec) NewParser() *Parser {
	p := &Parser{spec: s, format: &s.Protocol.format, phase: Answering, head: s.head(), answerClose: s.Protocol.answerClose}
	inThought, inAnswer := never, never
	if s.mayCall() {
		inThought, inAnswer = s.triggers()
	}
	p.thoughtEnd = newStop(seq(space, alt(s.Protocol.thoughtClose, inThought)))
	p.answerEnd = newStop(seq(space, inAnswer), s.Protocol.answerClose)
	if !s.Answer.IsZero() {
		// The answer's own grammar may spell any marker, so calls can come only in its place.
		p.answerEnd = newStop(seq(s.Protocol.answerClose, endOfTurn))
		if s.mayCall() {
			inAnswer = alt(inThought, s.Protocol.noCalls)
		}
	}
	p.callAhead = seq(space, inAnswer)

	switch s.Start {
	case BeforeThought:
		p.step = p.beforeThought
	case InThought:
		p.step = p.startThought()
	case AfterThought:
		p.step = p.beforeAnswer
	case InAnswer:
		p.step = p.callsOr(p.answer)
	}
	return p
}

// Feed takes one token's bytes, and whether it is a Control token. It returns the events that are
// now certain: ReasoningDelta, TextDelta, CallStart (with no id), ArgumentsDelta and CallEnd.
func (p *Parser) Feed(piece string, control bool) []chat.Event {
	p.add(piece, control)
	return p.run()
}

// Finish returns the events that were held back; it adds no Done. Cut says that the model did not
// end its turn. A call's CallEnd may come only now.
func (p *Parser) Finish(cut bool) []chat.Event {
	marker := seq(space, p.spec.Protocol.marker)
	switch {
	case !cut:
		p.dropPartial()
	case p.format.unconstrained:
	case p.phase == Calling:
		return nil
	case p.phase == Answering && p.sees(&marker, 0) == hit: // Held for the rest of a call's opener.
		return nil
	default:
		p.text, _, _ = strings.Cut(p.text, controlStart) // The rest is unfinished markup.
	}
	p.ended, p.cut = true, cut
	return p.run()
}

// RuleOutCalls makes the rest of the reply thought or answer, even where it spells a call.
func (p *Parser) RuleOutCalls() {
	p.thoughtEnd = newStop(seq(space, p.spec.Protocol.thoughtClose))
	p.callAhead = never
}

// Committed reports whether the model has begun its calls, or said that there are none.
func (p *Parser) Committed() bool { return p.committed }

// Phase returns what the model is writing.
func (p *Parser) Phase() Phase { return p.phase }

// Held returns how many of the last bytes fed are not yet understood.
func (p *Parser) Held() int { return len(unmark(p.text)) + len(p.partial) }

// ThoughtCloser returns text that ends the thought from here, to be tokenized with control tokens
// on. It is empty outside a thought, and in the middle of a character or of a call's opener: ask
// again after the next token.
func (p *Parser) ThoughtCloser() string {
	if p.phase != Thinking || p.partial != "" {
		return ""
	}
	frame, held := &p.spec.Protocol.frame, strings.TrimLeft(p.text, whitespace)
	if rest, ok := strings.CutPrefix(p.spec.Protocol.thoughtClose.text, held); ok && p.text != "" {
		return unmark(rest) + frame.afterClose
	}
	if strings.Contains(held, controlStart) {
		return ""
	}
	// A line break could complete a call's opener.
	probe := input{text: p.text + frame.beforeClose}
	if _, opened := probe.until(p.thoughtEnd); opened {
		return frame.close + frame.afterClose
	}
	return frame.beforeClose + frame.close + frame.afterClose
}

func (p *Parser) run() []chat.Event {
	for next := p.step; next != nil; next = p.step() {
		p.step = next
	}
	p.flush()
	events := p.events
	p.events = nil
	return events
}

// emit adds text to the reply, joining it with the text before if that is of the same kind.
func (p *Parser) emit(kind chat.EventKind, text string) {
	if kind != p.kind {
		p.flush()
	}
	p.kind = kind
	p.pending.WriteString(text)
}

func (p *Parser) emitArguments(text string) { p.emit(chat.ArgumentsDelta, text) }

func (p *Parser) announce(e chat.Event) {
	p.flush()
	p.events = append(p.events, e)
}

func (p *Parser) flush() {
	if p.pending.Len() > 0 {
		p.events = append(p.events, chat.Event{Kind: p.kind, Text: p.pending.String()})
		p.pending.Reset()
	}
}

// branch returns the step for an outcome.
func branch(o outcome, ifHit, ifMiss step) step {
	return [...]step{hit: ifHit, miss: ifMiss, wait: nil}[o]
}

// skip returns a step that drops markup if it is there.
func (p *Parser) skip(markup pattern, then step) step {
	return func() step {
		_, o := p.take(&markup)
		return branch(o, then, then)
	}
}

func (p *Parser) beforeThought() step {
	open := seq(space, p.spec.Protocol.thoughtOpen)
	if _, o := p.take(&open); o != hit {
		return branch(o, nil, p.beforeAnswer)
	}
	return p.startThought()
}

func (p *Parser) startThought() step {
	p.phase = Thinking
	return p.skip(lineBreaks, p.thought)
}

func (p *Parser) thought() step {
	text, found := p.until(p.thoughtEnd)
	p.emit(chat.ReasoningDelta, text)
	if !found {
		return nil
	}
	closer := seq(space, p.spec.Protocol.thoughtClose)
	if _, o := p.take(&closer); o != hit {
		return branch(o, nil, p.calls)
	}
	p.phase = Answering
	return p.skip(p.spec.afterThought(), p.unwrap)
}

// unwrap drops the tags that some models put around the answer after a thought.
func (p *Parser) unwrap() step {
	if !p.spec.Answer.IsZero() {
		return p.beforeAnswer
	}
	open := seq(space, p.spec.Protocol.wrapOpen)
	_, o := p.take(&open)
	if o == hit {
		p.answerClose = seq(space, p.spec.Protocol.wrapClose, space, endOfTurn)
		p.answerEnd = newStop(p.answerEnd.pattern, p.answerClose)
	}
	return branch(o, p.beforeAnswer, p.beforeAnswer)
}

func (p *Parser) beforeAnswer() step {
	text := p.skip(p.spec.padding(), p.answer)
	return p.callsOr(p.skip(p.spec.Protocol.answerOpen, p.callsOr(text)))
}

// callsOr returns a step that reads calls if they come next.
func (p *Parser) callsOr(otherwise step) step {
	if p.spec.mustCall() {
		return p.calls
	}
	return func() step { return branch(p.sees(&p.callAhead, 0), p.calls, otherwise) }
}

func (p *Parser) answer() step {
	text, found := p.until(p.answerEnd)
	p.emit(chat.TextDelta, text)
	if !found {
		return nil
	}
	_, o := p.take(&p.answerClose)
	return branch(o, p.beforeAnswer, p.calls)
}
