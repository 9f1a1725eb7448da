// Package cache is the prefix cache: a tree of the token sequences that have been computed, with
// the model state that lets each be resumed. It holds bytes and never touches the model.
//
// State comes in two parts. Attention cells belong to one token each, so a segment of the tree
// holds those of its own tokens and serves every sequence that passes through it. Recurrent and
// sliding-window layers sum up a whole prefix and cannot be cut back, so such a model resumes only
// where the tree also has a snapshot of them.
//
// Invariants: a segment starts inside its parent or at its end, with a token that neither the
// parent nor a sibling has there. Saved state is never changed. Either part may be in memory, on
// disk or both, and may vanish at any time; that is a miss. A Cache belongs to one goroutine.
package cache

import (
	"slices"

	"tcserve/engine/disk"
	"tcserve/vocab"
)

// SegmentTokens is the most tokens in a segment. Restoring one needs that many spare cells.
const SegmentTokens = 512

// Options configure a cache.
type Options struct {
	MaxBytes  int64       // In memory.
	Snapshots bool        // Whether the model resumes only from snapshots.
	Store     *disk.Store // May be nil.
	Stored    []disk.Key  // What the store held when it was opened.
}

// A Cache holds the state of one model.
type Cache struct {
	maxBytes  int64
	snapshots bool
	store     *disk.Store
	root      *segment
	clock     int // Counts uses, and so gives ages.
}

type segment struct {
	saved
	parent    *segment
	start     int
	tokens    []vocab.Token
	children  []*segment
	snapshots []*snapshot // Ascending, each after one of this segment's tokens.
}

type snapshot struct {
	saved
	at     int
	anchor bool
}

// saved is a piece of state and its whereabouts.
type saved struct {
	data []byte // Nil when it is not in memory.
	file string // Empty when it has not been given to the store.
	used int
}

func (s *segment) end() int { return s.start + len(s.tokens) }

// New returns a cache that holds what is on disk.
func New(o Options) *Cache {
	c := &Cache{maxBytes: o.MaxBytes, snapshots: o.Snapshots, store: o.Store, root: &segment{}}
	c.index(o.Stored)
	return c
}

// A step is a segment on a sequence's path, which follows it up to position end.
type step struct {
	*segment
	end int
}

// A path is the part of a sequence that the tree holds. It begins with the empty root.
type path []step

func (p path) last() step { return p[len(p)-1] }

func (c *Cache) follow(tokens []vocab.Token) path {
	p := path{{c.root, 0}}
	for at := 0; at < len(tokens); at = p.last().end {
		children := p.last().children
		i := slices.IndexFunc(children, func(s *segment) bool { return s.start == at && s.tokens[0] == tokens[at] })
		if i < 0 {
			break
		}
		p = append(p, step{children[i], at + vocab.CommonPrefix(children[i].tokens, tokens[at:])})
	}
	return p
}

// lastSnapshot returns the furthest snapshot on the path that ok accepts, or nil.
func (p path) lastSnapshot(ok func(*snapshot) bool) *snapshot {
	for _, step := range slices.Backward(p) {
		for _, s := range slices.Backward(step.snapshots) {
			if s.at <= step.end && ok(s) {
				return s
			}
		}
	}
	return nil
}

// extend hangs a new segment on the end of the path.
func (p path) extend(tokens []vocab.Token, state saved) path {
	parent := p.last()
	s := &segment{saved: state, parent: parent.segment, start: parent.end, tokens: slices.Clone(tokens)}
	parent.children = append(parent.children, s)
	return append(p, step{s, s.end()})
}

// snapshotAtEnd returns the snapshot at the end of the path, adding an empty one if there is none.
func (p path) snapshotAtEnd() *snapshot {
	last := p.last()
	i, found := slices.BinarySearchFunc(last.snapshots, last.end, func(s *snapshot, at int) int { return s.at - at })
	if !found {
		last.snapshots = slices.Insert(last.snapshots, i, &snapshot{at: last.end})
	}
	return last.snapshots[i]
}
