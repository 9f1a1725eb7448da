// Package turn makes a request ready to run: a prompt, a grammar and a reader of the reply.
package turn

import (
	"errors"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/vocab"
)

// A Config describes a model to a [Planner].
type Config struct {
	Template     string
	ToolTemplate string

	Vocab     *vocab.Vocab
	Tokenizer vocab.Tokenizer
	BOS, EOS  string
	AddBOS    bool

	Window          int
	ReasoningBudget int
	CallFormat      string
}

// DefaultReasoningBudget is the default of --reasoning-budget.
const DefaultReasoningBudget = 2048

// A Planner prepares turns for one model.
type Planner struct{}

// NewPlanner probes the model's template.
func NewPlanner(Config) (*Planner, error) { return nil, errors.ErrUnsupported }

// A Description says what probing found.
type Description struct {
	Format   string
	Prompted bool
	Thinking string
	Quirks   []string
}

// Describe says what probing found.
func (*Planner) Describe() Description { return Description{} }

// Prepare makes a request ready to run.
func (*Planner) Prepare(*chat.Request) (*Turn, error) { return nil, errors.ErrUnsupported }

// A Turn is a request that is ready to run.
type Turn struct {
	Prompt        []vocab.Token
	Boundaries    []Boundary
	MaxTokens     int
	ThoughtBudget int
}

// A Boundary is a place where later prompts are likely to branch from this one.
type Boundary struct {
	At   int
	Kind BoundaryKind
}

// A BoundaryKind says what a boundary follows.
type BoundaryKind uint8

// The kinds of boundary.
const (
	AfterTools BoundaryKind = iota + 1
	AfterSystem
	AfterMessage
	Kept
	BeforeReply
)

// NewMatcher returns a matcher at the start of the reply.
func (*Turn) NewMatcher() *grammar.Matcher { return nil }

// NewReader returns a reader at the start of the reply.
func (*Turn) NewReader() *Reader { return nil }

// Next returns what the next request's prompt will start with.
func (*Turn) Next(chat.Message) []vocab.Token { return nil }

// A Phase is the part of a reply that is being written.
type Phase uint8

// The phases.
const (
	Thinking Phase = iota
	Answering
	Calling
)

// A Reader turns a reply's tokens into events.
type Reader struct{}

func (*Reader) Feed(vocab.Token) []chat.Event { return nil }
func (*Reader) Finish(bool) []chat.Event      { return nil }
func (*Reader) Stopped() bool                 { return false }
func (*Reader) Err() error                    { return nil }
func (*Reader) Phase() Phase                  { return Answering }
func (*Reader) ThoughtCloser() []vocab.Token  { return nil }
