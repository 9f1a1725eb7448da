package grammar

import (
	"fmt"
	"slices"
)

// Export writes e as plain GBNF that llama.cpp loads. Where that cannot match exactly the same
// texts, weakened says how it differs, in one sentence for each place.
func Export(e Expr) (gbnf string, weakened []string) {
	n, err := resolve(e.node())
	if err != nil {
		return printNode(nothing), []string{err.Error()}
	}
	x := &exporter{lowered: map[digest]*node{}, filled: map[digest]*node{}, rule: "root", states: 25 * maxStates}
	return printNode(x.lower(n)), x.notes
}

// An exporter rewrites a grammar with only the nodes that llama.cpp has, and within its limits.
type exporter struct {
	lowered map[digest]*node
	filled  map[digest]*node // The results of nonEmpty.
	rule    string           // The innermost name.
	states  int              // How many more may be written out.
	notes   []string
}

func (x *exporter) note(format string, args ...any) {
	if note := x.rule + ": " + fmt.Sprintf(format, args...); !slices.Contains(x.notes, note) {
		x.notes = append(x.notes, note)
	}
}

// ruleLike returns a call, with the facts of like, of a definition whose body is yet to be set.
func ruleLike(name string, like *node) (*node, *definition) {
	d := &definition{name: name}
	n := plain.new(kindCall, digestOf(kindCall).withInts(int(serial.Add(1)), 0))
	n.data, n.first, n.traits = d, like.first, like.traits
	return n, d
}

func (x *exporter) lower(n *node) *node {
	if n.kind == kindNamed {
		return named(n.text, x.lowerWithin(n.text, n.a))
	}
	if x.lowered[n.id] == nil {
		x.lowered[n.id] = x.lowerKind(n)
	}
	return x.lowered[n.id]
}

func (x *exporter) lowerWithin(rule string, n *node) *node {
	outer := x.rule
	x.rule = rule
	n = x.lower(n)
	x.rule = outer
	return n
}

func (x *exporter) lowerKind(n *node) *node {
	switch n.kind {
	case kindCall:
		original := n.data.(*definition)
		call, lowered := ruleLike(original.name, n)
		x.lowered[n.id] = call
		lowered.body = x.lowerWithin(original.name, original.body)
		return call
	case kindRepeat:
		// llama.cpp cannot repeat what may be empty.
		return x.repeat(x.lower(x.nonEmpty(n.a)), n.min, n.max)
	case kindAnd, kindMinus, kindWithout, kindAutomaton:
		return x.lowerRegular(n)
	case kindPick:
		return x.lowerSet(n.data.(*progress).set)
	case kindMarker:
		if !plainMarker.MatchString(n.text) {
			x.note("the token %s is matched as text", n.text)
			return Lit(n.text).n
		}
		return n
	case kindTokens:
		return x.lowerTokens(n)
	default:
		return plain.rebuild(n, x.lower)
	}
}

// nonEmpty returns a node that matches what n does, but for the empty text.
func (x *exporter) nonEmpty(n *node) *node {
	if !n.is(nullable) {
		return n
	}
	if x.filled[n.id] != nil {
		return x.filled[n.id]
	}
	var filled *node
	switch n.kind {
	case kindSeq:
		filled = plain.alt([]*node{plain.seq(x.nonEmpty(n.a), n.b), x.nonEmpty(n.b)})
	case kindAlt, kindNamed:
		filled = plain.rebuild(n, x.nonEmpty)
	case kindRepeat:
		filled = plain.repeat(x.nonEmpty(n.a), 1, n.max)
	case kindCall:
		// It stays a rule, since only a rule can break a cycle that passes through it.
		original := n.data.(*definition)
		if filled = x.nonEmpty(original.body); filled != nothing {
			call, some := ruleLike(original.name+"-some", filled)
			filled, some.body = call, filled
		}
	default:
		filled = Minus(Expr{n}, Empty()).n
	}
	x.filled[n.id] = filled
	return filled
}

// maxCount is below the 2,000 at which llama.cpp refuses a count, or silently drops it.
const maxCount = 1000

// repeat writes a large count as a count of blocks. The body gets a rule of its own, because
// llama.cpp multiplies counts that are nested within one rule.
func (x *exporter) repeat(body *node, least, most int) *node {
	if body.kind == kindSeq || body.kind == kindAlt || body.kind == kindRepeat {
		body = named(x.rule+"-item", body)
	}
	if max(least, most) <= maxCount {
		return plain.repeat(body, least, most)
	}
	block := x.repeat(body, maxCount, maxCount)
	blocks := func(least, most int) *node { return x.repeat(block, least, most) }
	if least > 0 {
		if most != Unbounded {
			most -= least
		}
		fixed := plain.seq(blocks(least/maxCount, least/maxCount), x.repeat(body, least%maxCount, least%maxCount))
		return plain.seq(fixed, x.repeat(body, 0, most))
	}
	whole := most / maxCount
	return plain.alt([]*node{
		plain.seq(blocks(0, whole-1), x.repeat(body, 0, maxCount-1)),
		plain.seq(blocks(whole, whole), x.repeat(body, 0, most%maxCount)),
	})
}

// lowerRegular writes an automaton with a rule for each state, or else something looser.
func (x *exporter) lowerRegular(n *node) *node {
	if rules := x.stateRules(n); rules != nil {
		return rules
	}
	if loose := new(deriver).renew().loosen(n); loose.id != n.id {
		x.note("an upper count beside another constraint is not enforced")
		return x.lower(loose)
	}
	switch n.kind {
	case kindAutomaton:
		dfa := n.data.(*DFA)
		x.note("%s is not enforced", dfa.Key)
		var chars []Range
		for _, c := range dfa.Alphabet {
			chars = append(chars, Range{c, c})
		}
		if n.is(nullable) {
			return Star(Class(chars...)).n
		}
		return Plus(Class(chars...)).n
	case kindAnd:
		x.note("only one side of an intersection is enforced")
	default:
		x.note("excluded texts are allowed")
	}
	if !n.is(nullable) {
		return x.lower(x.nonEmpty(n.a))
	}
	return x.lower(n.a)
}

func needsStates(n *node) bool { return n.kind >= kindAnd && n.kind <= kindAutomaton }

func (x *exporter) stateRules(n *node) *node {
	if x.states <= 0 {
		return nil
	}
	states := chart(n, needsStates)
	if x.states -= len(states); states == nil {
		x.states -= maxStates / 8
		return nil
	}
	rules, definitions := make([]*node, len(states)), make([]*definition, len(states))
	for i, state := range states {
		if needsStates(state.node) {
			rules[i], definitions[i] = ruleLike(x.rule+"-state", state.node)
		} else {
			rules[i] = x.lower(state.node)
		}
	}
	for i, state := range states {
		var choices []*node
		for _, m := range state.moves {
			choices = append(choices, plain.seq(plain.class(m.chars, 0), rules[m.to]))
		}
		if state.node.is(nullable) {
			choices = append(choices, empty)
		}
		if definitions[i] != nil {
			definitions[i].body = plain.alt(choices)
		}
	}
	return rules[0]
}

// lowerTokens writes a set of ids one by one, as releases of llama.cpp without sets need.
func (x *exporter) lowerTokens(n *node) *node {
	var each []*node
	for _, r := range n.ranges() {
		for t := int(r.Lo); t <= int(r.Hi) && len(each) <= maxCount; t++ {
			each = append(each, tokens([]Range{{rune(t), rune(t)}}, n.negated()))
		}
	}
	if len(each) > maxCount || len(each) > 1 && n.negated() {
		x.note("a large or negated set of token ids allows any token but the last possible id")
		return tokens([]Range{{unlimited, unlimited}}, true)
	}
	return plain.alt(each)
}
