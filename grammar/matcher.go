package grammar

import (
	"context"
	"sync"

	"tcserve/vocab"
)

// A Matcher follows one reply through a grammar, token by token. Text and Tag tokens match by their
// bytes, Control tokens only where the grammar names them, and End tokens where it may end.
//
// A matcher is for one goroutine at a time. Different matchers, clones included, may be used at once.
type Matcher struct {
	machine *machine
	state   *node
	mask    Mask
	masked  *recipe // What mask holds.
	err     error
}

// A machine holds the derivatives and mask recipes that a matcher and its clones have worked out.
type machine struct {
	*Engine
	mu sync.Mutex
	deriver
	cookbook cookbook
	planner  planner
	surveyed int // How many surveys it has had to make.
}

func (e *Engine) newMachine() *machine {
	m := &machine{Engine: e}
	m.marker = func(spelling string) (vocab.Token, bool) { return spelled(e.vocab, spelling) }
	return m
}

// begin readies the machine for one question, and must be paired with end. It may replace the state.
func (m *Matcher) begin() *machine {
	m.machine.mu.Lock()
	if m.machine.full() {
		m.machine.mu.Unlock()
		m.machine, m.state = m.machine.newMachine(), detach(m.state, map[*node]*node{})
		m.machine.mu.Lock()
	}
	m.machine.renew()
	return m.machine
}

// end reports whether the answer can be trusted. If not, the matcher has failed for good.
func (m *Matcher) end() bool {
	if m.machine.err != nil {
		m.state, m.err = nothing, m.machine.err
	}
	m.machine.mu.Unlock()
	return m.err == nil
}

// Err returns why the matcher allows nothing any more: a work budget ran out.
func (m *Matcher) Err() error { return m.err }

// Remaining returns a lower bound on the bytes that must still come, counting a marker as one.
func (m *Matcher) Remaining() int { return int(m.state.shortest) }

// Clone returns a matcher at the same place, in constant time.
func (m *Matcher) Clone() *Matcher { return &Matcher{machine: m.machine, state: m.state, err: m.err} }

// Allows reports whether t may come next. It costs far less than a mask.
func (m *Matcher) Allows(t vocab.Token) bool { return m.after(t) != nothing }

// Accept moves past t if it is allowed, and reports whether it was. After an End token, only End
// tokens are allowed.
func (m *Matcher) Accept(t vocab.Token) bool {
	next := m.after(t)
	if next != nothing {
		m.state = next
	}
	return next != nothing
}

func (m *Matcher) after(t vocab.Token) *node {
	machine := m.begin()
	next := machine.afterToken(m.state, t)
	if !m.end() {
		return nothing
	}
	return next
}

func (m *machine) afterToken(n *node, t vocab.Token) *node {
	switch v := m.vocab; {
	case t < 0 || int(t) >= v.Len():
		return nothing
	case v.Spells(t):
		return m.either(m.run(n, v.Piece(t)), m.step(n, tokenSymbol(t)))
	case v.Kind(t) == vocab.Control:
		return m.step(n, tokenSymbol(t))
	case v.Kind(t) == vocab.End && n.is(nullable):
		return empty
	}
	return nothing
}

// Mask returns the tokens that may come next. It is read-only, and valid until the next call.
func (m *Matcher) Mask() Mask {
	if m.mask == nil {
		m.mask = newMask(m.machine.vocab.Len())
	}
	machine := m.begin()
	r := machine.recipe(m.state)
	if !m.end() {
		r = &recipe{}
	}
	if r != m.masked {
		r.write(m.mask)
		m.masked = r
	}
	return m.mask
}

// maxForced is the most bytes that Forced returns at once.
const maxForced = 1024

// Forced returns bytes that must come next, up to 1,024 of them. They may end within a character,
// and stop where the grammar names a token.
func (m *Matcher) Forced() string {
	var buffer [64]byte
	forced, machine := buffer[:0], m.begin()
	for n := m.state; len(forced) < maxForced; {
		c, next := machine.onlyByte(n)
		if next == nothing {
			break
		}
		forced, n = append(forced, c), next
	}
	if !m.end() {
		return ""
	}
	return string(forced)
}

// onlyByte returns the byte that n must start with and what is then left, or nothing if there is a choice.
func (d *deriver) onlyByte(n *node) (only byte, left *node) {
	left = nothing
	if n.is(nullable) || len(d.leadingTerminals(n)) > 0 {
		return 0, nothing
	}
	for c := range n.first.All {
		if next := d.step(n, symbol(c)); next != nothing && left != nothing {
			return 0, nothing
		} else if next != nothing {
			only, left = c, next
		}
	}
	return only, left
}

// Warm does work ahead that makes later masks cheap, for a bounded time or until ctx ends. It
// leaves the matcher where it is. To use the matcher meanwhile, warm a clone.
func (m *Matcher) Warm(ctx context.Context) { m.machine.newMachine().warm(ctx, m.state) }
