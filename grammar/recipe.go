package grammar

import (
	"slices"

	"tcserve/vocab"
)

// A recipe says how to write the mask of one state.
type recipe struct {
	surveys []*survey     // Take the tokens that stay inside these pieces,
	tokens  []vocab.Token // and these.
}

func (r *recipe) write(mask Mask) {
	blank := true
	for _, s := range r.surveys {
		if s.mask != nil && blank {
			copy(mask, s.mask)
			blank = false
		} else if s.mask != nil {
			mask.merge(s.mask)
		}
	}
	if blank {
		clear(mask)
	}
	for _, s := range r.surveys {
		mask.add(s.tokens)
	}
	mask.add(r.tokens)
}

// A planner works out a recipe. It splits a state into fronts, each a head and what follows it. A
// head that takes many tokens is looked up in the engine's surveys, and the rest walk the trie.
type planner struct {
	*machine
	surveys  []*survey
	tokens   []vocab.Token
	patience int
}

// maxFronts bounds the splitting of one state, which ambiguity could make exponential.
const maxFronts = 256

func (m *machine) recipe(state *node) *recipe {
	if r, ok := m.recipes.get(state.id); ok {
		return r
	}
	p := &m.planner
	p.machine, p.surveys, p.tokens, p.patience = m, p.surveys[:0], p.tokens[:0], maxFronts
	p.splitAll(state)
	if state.is(nullable) {
		p.tokens = append(p.tokens, m.ends...)
	}
	if state.first.Has(tokenByte) {
		m.leadingTerminals(state, new(table[struct{}]), func(terminal *node) {
			eachToken(terminal, m.vocab, func(t vocab.Token) bool {
				p.tokens = append(p.tokens, t)
				return true
			})
		})
	}
	r := &recipe{slices.Clone(p.surveys), slices.Clone(p.tokens)}
	m.made += len(r.tokens) / 32 // As much memory as that many nodes.
	m.recipes.put(state.id, r)
	return r
}

func (p *planner) splitAll(n *node) { p.split(n, empty) }

// split finds the tokens that start within head, which tail follows.
func (p *planner) split(head, tail *node) {
	if head = head.bare(); head == empty || head == nothing {
		return
	}
	if p.patience--; p.patience < 0 {
		p.addPiece(head, tail)
		return
	}
	switch {
	case head.kind == kindSeq:
		p.split(head.a, p.seq(head.b, tail))
		if head.a.is(nullable) {
			p.split(head.b, tail)
		}
	case head.kind == kindLit && (len(head.text) > 2 || !broad(tail)):
		p.follow(p.trie, 0, head.text, tail)
	case head.kind == kindCall || head.kind == kindMore:
		p.split(p.unfold(head), tail)
	case head.kind == kindRepeat && (head.is(irregular) || head.max == 1 && !reusable(head)):
		p.split(head.a, p.seq(p.again(head), tail))
	case head.kind == kindAlt && (head.derived || !reusable(head)):
		p.patience += len(head.items) / 2
		for _, item := range head.items {
			p.split(item, tail)
		}
	case head.is(irregular) && !broad(head):
		p.walk(p.trie, 0, p.seq(head, tail), &head.first)
	default:
		p.addPiece(head, tail)
	}
}

// reusable reports whether n is the kind of piece that other grammars have too, such as a number.
func reusable(n *node) bool { return !n.is(irregular) && (n.is(looping) || n.room != unlimited) }

// letters are the bytes that most tokens are made of.
var letters = func() (set byteSet) {
	set.AddRange('a', 'z')
	set.AddRange('A', 'Z')
	set.AddRange(continuation, tokenByte-1)
	return set
}()

// broad reports whether very many tokens can start n.
func broad(n *node) bool {
	starts := n.first.And(&letters)
	return starts.Len() > 8
}

// addPiece finds the tokens that start within head by a survey.
func (p *planner) addPiece(head, tail *node) {
	// Few tokens should leave the piece, so it takes in what follows for as long as words can go on.
	for range 16 {
		next, rest := tail.bare().halves()
		for next.bare().kind == kindSeq {
			next, rest = next.bare().a, p.seq(next.bare().b, rest)
		}
		if !broad(tail) {
			break
		}
		head, tail = p.seq(head, next), rest
	}
	s := p.survey(head, &tail.first)
	p.surveys = append(p.surveys, s)
	if s.exits != nil {
		p.walk(s.exits, 0, tail, &tail.first)
	}
}

// walk finds the tokens below a node of a trie whose remaining bytes can start n, and start with a
// byte of first.
func (p *planner) walk(trie *vocab.Trie, at int32, n *node, first *byteSet) {
	if head, tail := n.halves(); head.kind == kindLit {
		p.follow(trie, at, head.text, tail)
		return
	}
	parent := &trie.Nodes[at]
	for i, label := range trie.Labels[parent.Child:parent.ChildEnd] {
		if !first.Has(label) {
			continue
		}
		if next := p.step(n, symbol(label)); next != nothing {
			child := parent.Child + int32(i)
			p.tokens = append(p.tokens, trie.At(child)...)
			p.walk(trie, child, next, &next.first)
		}
	}
}

// follow is walk for a literal and then tail. It needs no derivatives.
func (p *planner) follow(trie *vocab.Trie, at int32, text string, tail *node) {
	for i := range len(text) {
		if at = trie.Child(at, text[i]); at == 0 {
			return
		}
		p.tokens = append(p.tokens, trie.At(at)...)
	}
	p.walk(trie, at, tail, &tail.first)
}
