package cache

import (
	"slices"

	"tcserve/vocab"
)

// A Match says how much of a sequence the cache holds.
type Match struct {
	Known     int  // The tokens that an earlier sequence shared.
	Diverged  bool // Whether that sequence went on differently, rather than ended.
	Resumable int  // The tokens, at most Known, that need not be computed.

	path     path
	snapshot *snapshot
}

// Find looks a sequence up. The match lasts until the cache next changes.
func (c *Cache) Find(tokens []vocab.Token) Match {
	p := c.follow(tokens)
	last := p.last()
	m := Match{Known: last.end, Resumable: last.end, path: p}
	m.Diverged = last.end < len(tokens) &&
		(last.end < last.segment.end() || slices.ContainsFunc(last.children, func(s *segment) bool { return s.start == last.end }))
	if c.snapshots {
		m.Resumable = 0
		if m.snapshot = p.lastSnapshot(func(*snapshot) bool { return true }); m.snapshot != nil {
			m.Resumable = m.snapshot.at
		}
	}
	return m
}

// A Piece is saved state on its way back to the model. It stays valid whatever the cache does.
type Piece struct {
	// Start and End are the positions whose attention cells are wanted; the state may hold more.
	Start, End int
	Snapshot   bool
	State      []byte // Nil when it has to be read from File.
	File       string

	source *saved
}

// Pieces returns, in order, what brings a sequence with attention cells up to position from
// to the match's resumable length.
func (m Match) Pieces(from int) []Piece {
	var pieces []Piece
	for _, step := range m.path {
		if start, end := max(from, step.start), min(step.end, m.Resumable); start < end {
			pieces = append(pieces, Piece{Start: start, End: end, State: step.data, File: step.file, source: &step.saved})
		}
	}
	if s := m.snapshot; s != nil {
		pieces = append(pieces, Piece{Snapshot: true, State: s.data, File: s.file, source: &s.saved})
	}
	return pieces
}

// Read returns the state in a piece's file. Unlike the other methods, any goroutine may call it.
func (c *Cache) Read(file string) ([]byte, error) { return c.store.Get(file) }

// Use records that a request made use of a match.
func (c *Cache) Use(m Match) {
	c.clock++
	c.touch(m.path)
}

// Forget drops a piece that could not be restored, with all that depends on it.
func (c *Cache) Forget(p Piece) {
	if p.source.file != "" {
		c.store.Remove(p.source.file)
	}
	*p.source = saved{}
	c.trim()
}

// touch marks a path as used. The disk is to give up first the snapshots that lie close behind
// another, which a long conversation has enough of to fill it, and then the rest from the far end,
// so that nothing goes before what depends on it.
func (c *Cache) touch(p path) {
	var files, crowded []string
	furthest, kept := p.lastSnapshot(func(s *snapshot) bool { return c.stored(&s.saved) }), 0
	for _, step := range p {
		step.used, files = c.clock, append(files, step.file)
		for _, s := range step.snapshots {
			if s.at > step.end {
				break
			}
			if s.used = c.clock; s == furthest || s.at-kept >= diskGain[Passing] && c.stored(&s.saved) {
				files, kept = append(files, s.file), s.at
			} else {
				crowded = append(crowded, s.file)
			}
		}
	}
	if files = slices.DeleteFunc(append(files, crowded...), func(name string) bool { return name == "" }); len(files) > 0 {
		slices.Reverse(files)
		c.store.Touch(files)
	}
}
