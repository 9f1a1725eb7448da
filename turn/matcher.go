package turn

import (
	"context"

	"tcserve/grammar"
	"tcserve/vocab"
)

// A Matcher follows a reply through its grammar, as a [grammar.Matcher] does. The zero value is
// for an unconstrained reply: it allows every token and forces none.
type Matcher struct{ grammar *grammar.Matcher }

// IsZero reports whether the matcher has no grammar.
func (m Matcher) IsZero() bool { return m.grammar == nil }

// Allows reports whether t may come next.
func (m Matcher) Allows(t vocab.Token) bool { return m.grammar == nil || m.grammar.Allows(t) }

// Accept moves past t if it is allowed, and reports whether it was.
func (m Matcher) Accept(t vocab.Token) bool { return m.grammar == nil || m.grammar.Accept(t) }

// Mask returns the tokens that may come next, or nil for all of them.
func (m Matcher) Mask() grammar.Mask { return query(m, (*grammar.Matcher).Mask) }

// Forced returns bytes that must come next.
func (m Matcher) Forced() string { return query(m, (*grammar.Matcher).Forced) }

// Err returns why the matcher allows nothing any more.
func (m Matcher) Err() error { return query(m, (*grammar.Matcher).Err) }

// Clone returns a matcher at the same place.
func (m Matcher) Clone() Matcher { return Matcher{query(m, (*grammar.Matcher).Clone)} }

// Warm does work ahead that makes later masks cheap.
func (m Matcher) Warm(ctx context.Context) {
	if m.grammar != nil {
		m.grammar.Warm(ctx)
	}
}

func query[T any](m Matcher, question func(*grammar.Matcher) T) (answer T) {
	if m.grammar != nil {
		answer = question(m.grammar)
	}
	return answer
}
