// Package grammar describes sets of texts and turns them into token masks.
package grammar

import (
	"context"
	"errors"

	"tcserve/vocab"
)

var errPending = errors.New("the matcher has not landed yet")

// A Rule is an expression that may refer to itself.
type Rule struct{ name string }

func NewRule(name string) *Rule { return &Rule{name} }
func (r *Rule) Ref() Expr       { return Expr{invalid(errPending)} }
func (r *Rule) Define(Expr)     {}

// A DFA is an automaton over ASCII whose states are integers of the caller's choice.
type DFA struct {
	Key      string // Names the language: DFAs with equal keys must be the same.
	Alphabet string // Every character that Step ever takes.
	Start    int
	// Step returns the state after c. It must refuse a step after which no accepting state can be reached.
	Step    func(state int, c byte) (next int, ok bool)
	Accepts func(state int) bool
}

// A Set describes members that come in any order. No member, nor Extra, may match the empty text.
type Set struct {
	Members   []Member
	Extra     Expr
	Separator Expr
	Min, Max  int
}

type Member struct {
	Expr     Expr
	Required bool
}

func Automaton(DFA) Expr                           { return Expr{invalid(errPending)} }
func Unordered(Set) Expr                           { return Expr{invalid(errPending)} }
func Without(...string) Expr                       { return Expr{invalid(errPending)} }
func Marker(string) Expr                           { return Expr{invalid(errPending)} }
func Matches(Expr, string) bool                    { return false }
func Parse(string) (Expr, error)                   { return Expr{}, errPending }
func Print(Expr) string                            { return "" }
func Export(Expr) (gbnf string, weakened []string) { return "", nil }
func combine(kind, *node, *node) *node             { return invalid(errIrregular) }
func resolve(n *node) (*node, error)               { return n, nil }

type Engine struct{}
type Matcher struct{}
type Mask []uint64

func (m Mask) Has(t vocab.Token) bool             { return m[t>>6]>>(t&63)&1 != 0 }
func NewEngine(*vocab.Vocab) *Engine              { return &Engine{} }
func (*Engine) NewMatcher(Expr) (*Matcher, error) { return nil, errPending }
func (*Matcher) Allows(vocab.Token) bool          { return false }
func (*Matcher) Accept(vocab.Token) bool          { return false }
func (*Matcher) Mask() Mask                       { return nil }
func (*Matcher) Forced() string                   { return "" }
func (m *Matcher) Clone() *Matcher                { return m }
func (*Matcher) Warm(context.Context)             {}
func (*Matcher) Err() error                       { return nil }
