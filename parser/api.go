// Package parser turns a model's way of writing thought and calls into the grammar of a whole
// reply and the streaming parser that reads it.
package parser

import (
	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// A Format is one way of writing calls.
type Format struct{ name string }

// Name returns the format's name.
func (f *Format) Name() string { return f.name }

// Write returns past calls as the model would have written them.
func (f *Format) Write([]chat.Call) string { return "" }

// Named returns the format with one of our names, or one of vLLM's.
func Named(string) (*Format, bool) { return nil, false }

// Names lists every name that [Named] knows.
func Names() []string { return nil }

// Prompted is the format for models whose template has none.
var Prompted = &Format{name: "prompted"}

// Instructions returns system text that lists the tools and teaches the [Prompted] format.
func Instructions([]chat.Tool) string { return "" }

// PromptedResult returns a tool's result as user text, for templates with no place for one.
func PromptedResult(name, result string) string { return "" }

// A Probe lets detection see what a template prints.
type Probe struct {
	// Source is the template's text.
	Source string
	// Render prints a user message and then an assistant message, with no generation prompt and
	// with thinking on. The assistant has either calls (ids of nine letters and digits) and no
	// text, or text and perhaps reasoning. Render passes them as the template needs (object or
	// string arguments, null or empty content, the field for reasoning), but adds no text of its
	// own: what the template leaves out stays out. An error only means "not this conversation".
	Render func(messages []chat.Message, tools []chat.Tool) (string, error)
}

// Detect returns the format in which a template prints calls, or asks for them.
func Detect(Probe) (*Format, bool) { return nil, false }

// A Frame is the markup around a model's thought and answer. The zero value has none.
type Frame struct{ open, close string }

// DetectFrame returns the markup that a template puts around thought and answer.
func DetectFrame(Probe) Frame { return Frame{} }

// Thought returns the markers around a thought, which are empty if the model has none.
func (f Frame) Thought() (opener, closer string) { return f.open, f.close }

// A Start says where in a reply the prompt leaves the model.
type Start uint8

// The places to start.
const (
	BeforeThought Start = iota // The model may open a thought, or go straight on.
	InThought                  // The prompt has opened the thought.
	AfterThought               // The prompt has closed it, or thinking is off: none may be opened.
	InAnswer                   // The prompt ends with text that the model continues.
)

// Start reads the place from the end of a prompt. If the prompt ends with an assistant's text that
// the model is to continue, continued is that text.
func (f Frame) Start(prompt, continued string) Start { return BeforeThought }

// A Protocol is a format and a frame, spelled in one vocabulary. Make one per model and format;
// it is safe for concurrent use.
type Protocol struct{}

// NewProtocol binds a format and a frame to a vocabulary, whose Control tokens isControl knows by
// their spelling. A nil isControl means that there are none.
func NewProtocol(format *Format, frame Frame, isControl func(spelling string) bool) *Protocol {
	return &Protocol{}
}

// A Tool is the grammar of one tool's calls in one protocol. It is immutable: cache it.
type Tool struct{}

// Tool compiles a tool, whose schema was compiled with [schema.Options.Arguments].
func (p *Protocol) Tool(name string, arguments *schema.Schema) *Tool { return &Tool{} }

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
}

// Grammar returns the grammar of the whole reply.
func (s *Spec) Grammar() grammar.Expr { return grammar.Star(grammar.AnyChar()) }

// NewParser returns a parser for one reply.
func (s *Spec) NewParser() *Parser { return &Parser{} }

// A Parser turns the tokens of one reply into events.
type Parser struct{}

// Feed takes one token's bytes, and whether it is a Control token. It returns the events that are
// now certain: ReasoningDelta, TextDelta, CallStart (with no id), ArgumentsDelta and CallEnd.
func (p *Parser) Feed(piece string, control bool) []chat.Event { return nil }

// Finish returns the events that were held back; it adds no Done. Cut says that the model did not
// end its turn. A call's CallEnd may come only now.
func (p *Parser) Finish(cut bool) []chat.Event { return nil }

// A Phase says what the model is writing.
type Phase uint8

// The phases.
const (
	Thinking Phase = iota + 1
	Answering
	Calling
)

// Phase returns what the model is writing.
func (p *Parser) Phase() Phase { return Answering }

// ThoughtCloser returns text that ends the thought from here, to be tokenized with control tokens
// on. It is empty outside a thought, and in the middle of a character or of a call's opener: ask
// again after the next token.
func (p *Parser) ThoughtCloser() string { return "" }
