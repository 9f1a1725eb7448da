package grammar

import (
	"fmt"
	"sync/atomic"
)

// A Rule is an expression that may refer to itself. It is defined once, before any Expr that
// refers to it is matched, printed or shared with another goroutine.
type Rule struct {
	name string
	ref  *node
	body *node
}

// serial tells rules apart, since a digest of their structure would have no end.
var serial atomic.Int64

// NewRule returns a rule that is not yet defined. Its name is for printing and for errors.
func NewRule(name string) *Rule {
	r := &Rule{name: name, ref: plain.new(kindRef, digestOf(kindRef).withInts(int(serial.Add(1)), 0))}
	r.ref.data, r.ref.traits = r, open|irregular|looping
	return r
}

// Ref matches what the rule does.
func (r *Rule) Ref() Expr { return Expr{r.ref} }

// Define says what the rule matches.
func (r *Rule) Define(e Expr) { r.body = e.node() }

// A definition is a recursive rule whose facts are known, so that calls to it are closed nodes.
type definition struct {
	name string
	body *node
}

// A leftRecursionError names a rule that can start with itself.
type leftRecursionError struct{ rule string }

func (e *leftRecursionError) Error() string { return fmt.Sprintf("rule %s is left-recursive", e.rule) }

// maxResolving bounds the nodes that are visited, over all rounds, to settle a grammar's recursion.
const maxResolving = 4 * maxWork

var errTooBig = fmt.Errorf("the grammar's rules are too many or too deeply entangled to settle in %d steps", maxResolving)

// resolve returns the closed node that matches what n does. The result is kept on n and on its
// parts, so a grammar that reuses them pays only for what is new.
func resolve(n *node) (*node, error) {
	if n.is(open) {
		n = (&resolver{calls: map[*Rule]*node{}}).solve(n)
	}
	if n.kind == kindInvalid {
		return nil, n.data.(error)
	}
	return n, nil
}

// A resolver finds the least fixed point of some rules. It first takes each recursive use to match
// nothing, then rebuilds the rules with what it has learnt until that no longer changes.
type resolver struct {
	calls     map[*Rule]*node // The best guess for each rule that is used within itself.
	closed    map[*node]*node // This round's results; nil for a rule in progress.
	recursive []*Rule         // The keys of calls, in order.
	changed   bool
	work      int
}

func (r *resolver) solve(n *node) *node {
	for {
		r.closed, r.changed = map[*node]*node{}, false
		result := r.close(n)
		if result.kind == kindInvalid {
			return result
		}
		if r.changed {
			continue
		}
		if err := r.checkLeftRecursion(); err != nil {
			return invalid(err)
		}
		for open, closed := range r.closed {
			open.resolved.CompareAndSwap(nil, closed)
		}
		return result
	}
}

func (r *resolver) close(n *node) *node {
	if r.work++; !n.is(open) {
		return n
	}
	if closed := n.resolved.Load(); closed != nil {
		return closed
	}
	closed, seen := r.closed[n]
	switch {
	case r.work > maxResolving:
		return invalid(errTooBig)
	case closed != nil:
		return closed
	case seen:
		return r.guess(n.data.(*Rule))
	case n.kind == kindRef:
		r.closed[n] = nil
		closed = r.closeRule(n.data.(*Rule))
	default:
		closed = plain.rebuild(n, r.close)
	}
	r.closed[n] = closed
	return closed
}

func (r *resolver) guess(rule *Rule) *node {
	if r.calls[rule] == nil {
		r.calls[rule], r.recursive = nothing, append(r.recursive, rule)
	}
	return r.calls[rule]
}

func (r *resolver) closeRule(rule *Rule) *node {
	if rule.body == nil {
		return invalid(fmt.Errorf("rule %s is not defined", rule.name))
	}
	body := r.close(rule.body)
	call := r.calls[rule]
	if call == nil || body == nothing || body.kind == kindInvalid {
		return named(rule.name, body)
	}
	traits := body.traits&(nullable|hasTokens) | irregular | looping
	if call == nothing || call.traits != traits || call.first != body.first || call.shortest != body.shortest {
		call = plain.new(kindCall, rule.ref.id.withInts(int(kindCall), 0))
		call.data, call.traits, call.first = &definition{name: rule.name}, traits, body.first
		call.shortest = body.shortest
		r.calls[rule], r.changed = call, true
	}
	call.data.(*definition).body = body
	return call
}

func (r *resolver) checkLeftRecursion() error {
	finished := map[*node]bool{} // False while a node is on the path.
	var visit func(n *node, within string) error
	visit = func(n *node, within string) error {
		if done, seen := finished[n]; done || !n.is(irregular) {
			return nil
		} else if seen {
			return &leftRecursionError{within}
		}
		if n.kind == kindCall {
			within = n.data.(*definition).name
		}
		finished[n] = false
		for _, child := range n.appendLeftChildren(nil) {
			if err := visit(child, within); err != nil {
				return err
			}
		}
		finished[n] = true
		return nil
	}
	for _, rule := range r.recursive {
		if err := visit(r.calls[rule], rule.name); err != nil {
			return err
		}
	}
	return nil
}
