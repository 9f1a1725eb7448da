package vocab

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// A Trie arranges tokens by the bytes that spell them. Node 0 is the root. A node's children are
// neighbours, in the order of their labels, and the tokens at and below a node are neighbours too.
// Its fields are exported for the inner loops that walk it, and are read-only.
type Trie struct {
	Nodes  []Node
	Labels []byte  // For each node, the byte that leads to it.
	Tokens []Token // In the order of their spellings.
}

// A Node is the place in a [Trie] that some prefix leads to.
type Node struct {
	Child, ChildEnd int32 // Its children are Nodes[Child:ChildEnd].
	// Tokens[First:Below] are spelled by exactly the prefix, and Tokens[Below:End] go on from it.
	First, Below, End int32
}

// A Spelling is a token with the bytes to file it under.
type Spelling struct {
	Text  string
	Token Token
}

// NewTrie returns the trie of the spellings, which it sorts.
func NewTrie(spellings []Spelling) *Trie {
	slices.SortFunc(spellings, func(a, b Spelling) int { return cmp.Compare(a.Text, b.Text) })
	t := &Trie{Nodes: []Node{{End: int32(len(spellings))}}, Labels: []byte{0}, Tokens: make([]Token, len(spellings))}
	for i, s := range spellings {
		t.Tokens[i] = s.Token
	}
	t.branch(0, 0, spellings)
	return t
}

// branch adds all the nodes below the one at the given depth.
func (t *Trie) branch(at int32, depth int, sorted []Spelling) {
	n := t.Nodes[at]
	for n.Below = n.First; n.Below < n.End && len(sorted[n.Below].Text) == depth; {
		n.Below++
	}
	n.Child = int32(len(t.Nodes))
	for i := n.Below; i < n.End; {
		first, label := i, sorted[i].Text[depth]
		for i < n.End && sorted[i].Text[depth] == label {
			i++
		}
		t.Nodes, t.Labels = append(t.Nodes, Node{First: first, End: i}), append(t.Labels, label)
	}
	n.ChildEnd = int32(len(t.Nodes))
	t.Nodes[at] = n
	for child := n.Child; child < n.ChildEnd; child++ {
		t.branch(child, depth+1, sorted)
	}
}

// Child returns the node that c leads to from the given one, or 0 if there is none.
func (t *Trie) Child(at int32, c byte) int32 {
	n := &t.Nodes[at]
	if i := bytes.IndexByte(t.Labels[n.Child:n.ChildEnd], c); i >= 0 {
		return n.Child + int32(i)
	}
	return 0
}

// Find returns the node that prefix leads to from the root, or -1 if there is none.
func (t *Trie) Find(prefix string) (at int32) {
	for i := range len(prefix) {
		if at = t.Child(at, prefix[i]); at == 0 {
			return -1
		}
	}
	return at
}

// At returns the tokens that end at a node.
func (t *Trie) At(at int32) []Token { return t.Tokens[t.Nodes[at].First:t.Nodes[at].Below] }

// Size returns the bytes of memory that the trie holds.
func (t *Trie) Size() int {
	return cap(t.Nodes)*int(unsafe.Sizeof(Node{})) + cap(t.Labels) + cap(t.Tokens)*int(unsafe.Sizeof(Token(0)))
}

// Trie returns the trie of the Text and Tag tokens, which is built on first use.
func (v *Vocab) Trie() *Trie {
	v.trieOnce.Do(func() {
		spellings := make([]Spelling, 0, len(v.pieces))
		for t := range Token(len(v.pieces)) {
			if v.Spells(t) {
				spellings = append(spellings, Spelling{v.pieces[t], t})
			}
		}
		v.trie = NewTrie(spellings)
	})
	return v.trie
}

// Spells reports whether t stands for its bytes: it has some, and is a Text or Tag token.
func (v *Vocab) Spells(t Token) bool { return v.kinds[t] <= Tag && v.pieces[t] != "" }

// Extends reports whether some Text token starts with prefix and is longer.
func (v *Vocab) Extends(prefix string) bool {
	trie := v.Trie()
	at := trie.Find(prefix)
	if at < 0 {
		return false
	}
	longer := trie.Tokens[trie.Nodes[at].Below:trie.Nodes[at].End]
	return slices.ContainsFunc(longer, func(t Token) bool { return v.kinds[t] == Text })
}
