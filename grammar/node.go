package grammar

import (
	"hash/maphash"
	"math"
	"math/bits"
	"sync/atomic"

	"tcserve/vocab"
)

type byteSet = vocab.ByteSet

// A kind says what a node matches, and which of its fields are in use.
type kind uint8

const (
	kindNothing   kind = iota
	kindEmpty          // The empty text.
	kindInvalid        // Not an expression; data is the error.
	kindLit            // The bytes of text.
	kindClass          // One character of data ([]Range), or the last min bytes of one.
	kindSeq            // a, then b.
	kindAlt            // One of items.
	kindRepeat         // a, from min to max times.
	kindNamed          // a, printed under the name text.
	kindRef            // A use of data (*Rule), before its recursion is resolved.
	kindCall           // A use of data (*definition), after.
	kindAnd            // Both a and b.
	kindMinus          // a, but not b.
	kindWithout        // a, with data (*stopSet) in state min never reaching a stop.
	kindAutomaton      // data (*DFA) in state min.
	kindPick           // One unused member of a set, then the rest; data is a *progress.
	kindMore           // The rest of a set, just after a member; data is a *progress.
	kindMarker         // The token spelled text.
	kindTokens         // One token whose id is in data ([]Range).
)

// A trait is a fact about a node that its constructor works out from its children.
type trait uint16

const (
	nullable  trait = 1 << iota // It matches the empty text.
	endless                     // It surely matches infinitely many texts.
	looping                     // It may match infinitely many texts.
	irregular                   // It holds a rule, a set or a token.
	open                        // It holds a kindRef, so its other facts are not final.
	hasTokens                   // It holds a kindMarker or kindTokens.
	counted                     // It holds a repeat with a large lower count.
	hasMeet                     // It holds a kindAnd or kindMinus.
	varied                      // It holds more than sequences and choices of literals.
	bounded                     // It holds a repeat with an upper count above one.

	inherited = endless | looping | irregular | open | hasTokens | counted | hasMeet | varied | bounded
)

// A node is an expression, and also a matcher's state: what is left to match. Nodes never change,
// and every node that is not open, other than nothing, matches some text.
type node struct {
	id       digest
	first    byteSet // Every byte that can start a match, and perhaps more.
	kind     kind
	traits   trait
	derived  bool  // It was made while matching, and not as part of an Expr.
	inSlab   bool  // It keeps alive its neighbours, and all that they refer to.
	shortest int32 // No match has fewer bytes.
	room     int32 // The least of its large upper counts; see deriver.loosen.
	min, max int
	a, b     *node
	items    []*node
	text     string
	data     any
	resolved atomic.Pointer[node] // For an open node, its closed equal once that is known.
}

var (
	nothing = &node{kind: kindNothing, id: digestOf(kindNothing), room: unlimited}
	empty   = &node{kind: kindEmpty, id: digestOf(kindEmpty), traits: nullable, room: unlimited}
)

func invalid(err error) *node {
	return &node{kind: kindInvalid, id: digestOf(kindInvalid), data: err}
}

func (n *node) is(t trait) bool { return n.traits&t != 0 }

// bare returns n without its name.
func (n *node) bare() *node {
	if n.kind == kindNamed {
		return n.a
	}
	return n
}

// length clamps a count of bytes to what node.shortest can hold.
func length(n int) int32 { return int32(min(n, math.MaxInt32)) }

// A digest stands for a node's structure: nodes with equal digests match the same texts. It is
// keyed at random in each process, so a request cannot aim at a collision.
type digest struct{ lo, hi uint64 }

var (
	seeds      = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	digestKey  = digestText("key")
	digestBase = digestText("base")
)

func digestOf(k kind) digest { return digestBase.withInts(int(k), int(k)) }

func digestText(s string) digest {
	return digest{maphash.String(seeds[0], s), maphash.String(seeds[1], s)}
}

func (d digest) with(e digest) digest {
	x := fold(d.lo^digestKey.lo, e.hi^0x9e3779b97f4a7c15) + e.lo
	y := fold(d.hi^digestKey.hi, e.lo^0xc2b2ae3d27d4eb4f) + e.hi
	return digest{fold(x, 0xd6e8feb86659fd93) ^ d.hi, fold(y, 0xa0761d6478bd642f) ^ d.lo}
}

func (d digest) withInts(x, y int) digest { return d.with(digest{uint64(x), uint64(y)}) }

// plus combines digests whose order does not matter.
func (d digest) plus(e digest) digest { return digest{d.lo + e.lo, d.hi + e.hi} }

func fold(x, y uint64) uint64 {
	hi, lo := bits.Mul64(x, y)
	return hi ^ lo
}
