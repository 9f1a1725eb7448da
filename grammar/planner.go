package grammar

import "tcserve/vocab"

// A planner works out a recipe. It splits a state into fronts, each a head and the tail that
// follows it. A literal head is followed down the trie. A head that takes many tokens is a piece,
// whose survey the engine probably has already, and only the tokens that leave it are walked.
type planner struct {
	*machine
	state    *node
	draft    recipe
	patience int
}

const (
	// maxFronts bounds the splitting of one state, which ambiguity could make exponential.
	maxFronts = 256
	// frontsPerChoice are allowed besides for each item of a long choice, such as a union of many objects.
	frontsPerChoice = 16
	// fewTokens is the count of tokens below which walking them is quicker than splitting.
	fewTokens = 48
)

// A spot is a node of the vocabulary's trie, or of the trie of some piece's exits.
type spot struct {
	trie *vocab.Trie
	at   int32
	// prefix matches all that can lead here from the start of a token. It is nil if that is not
	// worth a survey.
	prefix *node
}

func (s spot) tokensBelow() int32 { return s.trie.Nodes[s.at].End - s.trie.Nodes[s.at].Below }

func (p *planner) allow(tokens []vocab.Token) { p.draft.tokens = append(p.draft.tokens, tokens...) }

// enter allows the tokens below a spot whose remaining bytes can start n.
func (p *planner) enter(s spot, n *node) {
	if s.prefix != nil && s.tokensBelow() >= fewTokens {
		p.split(s, n, empty)
	} else {
		p.walk(s.trie, s.at, n)
	}
}

// split allows the tokens below a spot that go on within head, and perhaps from there into tail.
func (p *planner) split(s spot, head, tail *node) {
	if head = head.bare(); head == empty || head == nothing || !p.spend(1) || p.endsInLiteral(s, head) {
		return
	}
	switch p.patience--; {
	case p.patience < 0 && head.kind != kindLit:
		p.addPiece(s, head, tail)
	case head.kind == kindSeq:
		if p.split(s, head.a, p.seq(head.b, tail)); head.a.is(nullable) {
			p.split(s, head.b, tail)
		}
	case head.kind == kindLit:
		p.enter(spot{s.trie, p.follow(s.trie, s.at, head.text), p.seq(s.prefix, head)}, tail)
	case head.kind == kindCall || head.kind == kindMore:
		p.split(s, p.unfold(head), tail)
	case head.kind == kindRepeat && (head.is(irregular) || head.max == 1 && !reusable(head)):
		p.split(s, head.a, p.seq(p.again(head), tail))
	case head.kind == kindAlt && (head.derived || !reusable(head)):
		if len(head.items) > 2*shortList {
			p.patience += frontsPerChoice * len(head.items)
		}
		for _, item := range head.items {
			p.split(s, item, tail)
		}
	case head.kind == kindPick:
		for i, member := range candidates(head) {
			if !p.endsInLiteral(s, member) {
				p.split(s, member, p.seq(p.after(head, i), tail))
			}
		}
	case head.kind != kindMarker && head.kind != kindTokens:
		p.addPiece(s, head, tail)
	}
}

// endsInLiteral reports whether n starts with a literal that no token goes beyond, having allowed
// the tokens along it. Most keys and enum values end here, and cost no node.
func (p *planner) endsInLiteral(s spot, n *node) bool {
	for n.kind == kindSeq || n.kind == kindNamed {
		n = n.a
	}
	if n.kind != kindLit {
		return false
	}
	before := len(p.draft.tokens)
	if s.at = p.follow(s.trie, s.at, n.text); s.at == 0 || s.tokensBelow() == 0 {
		return true
	}
	p.draft.tokens = p.draft.tokens[:before]
	return false
}

// follow allows the tokens along a literal, and returns the node at its end, or 0.
func (p *planner) follow(trie *vocab.Trie, at int32, text string) int32 {
	for i := range len(text) {
		if at = trie.Child(at, text[i]); at == 0 {
			break
		}
		p.allow(trie.At(at))
	}
	return at
}

// walk allows the tokens below a node of a trie whose remaining bytes can start n, one by one.
func (p *planner) walk(trie *vocab.Trie, at int32, n *node) {
	if head, tail := n.halves(); head.kind == kindLit {
		if at = p.follow(trie, at, head.text); at != 0 {
			p.walk(trie, at, tail)
		}
		return
	}
	parent := &trie.Nodes[at]
	p.spend(1)
	for i, label := range trie.Labels[parent.Child:parent.ChildEnd] {
		if !n.first.Has(label) {
			continue
		}
		if next := p.step(n, symbol(label)); next != nothing {
			child := parent.Child + int32(i)
			p.allow(trie.At(child))
			p.walk(trie, child, next)
		}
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

// addPiece is split by way of a survey.
func (p *planner) addPiece(s spot, head, tail *node) {
	if broad(tail) {
		head, tail = p.extend(head, tail)
	} else {
		head = p.relax(s, head, tail)
	}
	piece := p.seq(s.prefix, head)
	survey := p.survey(piece, &tail.first)
	p.draft.surveys = append(p.draft.surveys, survey)
	if survey.exits == nil {
		return
	}
	if survey.mask != nil || broad(head) || piece.is(irregular) {
		piece = nil
	} else if piece.is(nullable) {
		piece = p.meet(kindMinus, piece, empty) // An exit comes after at least one byte.
	}
	p.enter(spot{survey.exits, 0, piece}, tail)
}

// extend moves parts of tail into head for as long as words can go on, so that few tokens leave it.
func (p *planner) extend(head, tail *node) (longer, rest *node) {
	for i := 0; i < 16 && broad(tail); i++ {
		next, rest := tail.bare().halves()
		for next = next.bare(); next.kind == kindSeq; next = next.a.bare() {
			rest = p.seq(next.b, rest)
		}
		head, tail = p.seq(head, next), rest
	}
	return head, tail
}
