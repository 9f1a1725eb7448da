package parser

import (
	"slices"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// A Protocol is a format and a frame, spelled in one vocabulary. Make one per model and format;
// it is safe for concurrent use.
type Protocol struct {
	format Format
	frame  Frame

	// The rest are never where the format or the frame lacks them.
	marker, noCalls           pattern
	thoughtOpen, thoughtClose pattern
	answerOpen, answerClose   pattern
	wrapOpen, wrapClose       pattern

	undeclared body // The arguments of a tool that an unconstrained model made up.
}

// NewProtocol binds a format and a frame to a vocabulary, whose Control tokens isControl knows by
// their spelling. A nil isControl means that there are none.
func NewProtocol(format *Format, frame Frame, isControl func(spelling string) bool) *Protocol {
	p := &Protocol{
		format: *format, frame: frame, marker: given(format.marker), noCalls: never,
		thoughtOpen: given(frame.open), thoughtClose: given(frame.close),
		answerOpen: frame.answerOpen, answerClose: given(frame.answerClose),
		wrapOpen: given(frame.wrapOpen), wrapClose: given(frame.wrapClose),
	}
	if format.noCalls != nil {
		p.noCalls = *format.noCalls
	}
	c, f := controls(isControl), &p.format
	c.bind(&p.marker, &p.noCalls, &p.thoughtOpen, &p.thoughtClose, &p.answerOpen, &p.answerClose)
	c.bind(&f.open, &f.named, &f.follow, &f.tail, &f.next, &f.close)
	if f.arguments = f.arguments.bind(c, f); f.unconstrained {
		p.undeclared = f.arguments.compile(anyValue)
	}
	return p
}

func given(marker string) pattern {
	if marker == "" {
		return never
	}
	return lit(marker)
}

// A Tool is the grammar of one tool's calls in one protocol. It is immutable: cache it.
type Tool struct {
	name, spelled string
	body
}

// Tool compiles a tool, whose schema was compiled with [schema.Options.Arguments].
func (p *Protocol) Tool(name string, arguments *schema.Schema) *Tool {
	return &Tool{name, p.format.spell(name), p.format.arguments.compile(arguments)}
}

// A Spec says what one reply may be.
type Spec struct {
	Protocol *Protocol
	Start    Start
	// Tools are those that may be called. With none, call markup is ordinary text, so
	// [chat.ToolsNone] needs the request's tools in order to ban their openers.
	Tools      []*Tool
	Mode       chat.ToolMode
	SingleCall bool
	Answer     grammar.Expr // Zero means free text.
	// AnswerBreaksLine says that Answer may start with a line break, so none there is padding.
	AnswerBreaksLine bool
}

func (s *Spec) mayCall() bool  { return len(s.Tools) > 0 && s.Mode != chat.ToolsNone }
func (s *Spec) mustCall() bool { return len(s.Tools) > 0 && s.Mode == chat.ToolsRequired }

// padding is what is dropped before an answer. One with a grammar has some only beside calls, or a
// model that starts every reply with a line break would be left with nothing but to call.
func (s *Spec) padding() pattern {
	if s.Answer.IsZero() || s.mayCall() && !s.AnswerBreaksLine {
		return lineBreaks
	}
	return pattern{}
}

// afterThought is what is dropped after a thought's closer.
func (s *Spec) afterThought() pattern {
	if s.AnswerBreaksLine {
		return lit(s.Protocol.frame.afterClose)
	}
	return lineBreaks
}

// afterNoCalls is what is dropped after the model has said that no call is needed.
func (s *Spec) afterNoCalls() pattern {
	if s.Answer.IsZero() {
		return space
	}
	return s.padding()
}

// head is a declared name and the markup from there to the arguments.
func (s *Spec) head() pattern {
	names := make([]string, len(s.Tools))
	for i, t := range s.Tools {
		names[i] = t.spelled
	}
	f := &s.Protocol.format
	if f.unconstrained {
		return seq(oneOf(names, f.undeclared), f.named)
	}
	return seq(oneOf(names), f.named)
}

// tool returns the tool whose name head captured.
func (s *Spec) tool(spelled string) *Tool {
	if i := slices.IndexFunc(s.Tools, func(t *Tool) bool { return t.spelled == spelled }); i >= 0 {
		return s.Tools[i]
	}
	return &Tool{spelled, spelled, s.Protocol.undeclared}
}

// triggers returns what commits the model to a call in a thought, and what does in an answer.
func (s *Spec) triggers() (inThought, inAnswer pattern) {
	if len(s.Tools) == 0 {
		return never, never
	}
	f := &s.Protocol.format
	opener := seq(f.open, s.head(), f.follow)
	if f.unconstrained {
		return never, alt(s.Protocol.marker, opener)
	}
	return opener, alt(s.Protocol.marker, opener)
}
