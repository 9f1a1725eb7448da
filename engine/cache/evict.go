package cache

import (
	"math"
	"slices"
)

const (
	// maxInMemory bounds the walk over the tree when a small model makes small pieces.
	maxInMemory = 2048
	// anchorWeight favours a snapshot where prompts branch over one that they only pass.
	anchorWeight = 4
	// storedWeight reflects that reading a piece back takes far less time than computing it.
	storedWeight = 1.0 / 256
)

// trim gives up the least valuable state until the rest fits the budget.
func (c *Cache) trim() { c.trimAround(nil) }

// trimAround is trim while p is being added to, which makes it useful before it has a snapshot.
func (c *Cache) trimAround(p path) {
	for {
		s := survey{cache: c, lowest: math.Inf(1)}
		if p != nil {
			s.growing = p.last().segment
		}
		s.visit(c.root, 0, 0)
		if s.victim == nil || s.bytes <= c.maxBytes && s.pieces <= maxInMemory {
			return
		}
		s.victim.data = nil
	}
}

// A survey is one walk over the tree. It unlinks what is neither in memory nor on disk, adds up
// the memory in use, and picks the piece to give up next.
//
// A piece is worth the tokens that its loss would cost, over the square root of its age. At the
// far end of a branch those are all the branch's own tokens, because losing that end is the first
// step to losing the rest. So a long conversation outlasts a great many short requests.
type survey struct {
	cache   *Cache
	growing *segment

	bytes  int64
	pieces int
	victim *saved
	lowest float64
}

// below is what a survey found in a subtree.
type below struct{ memory, snapshot bool }

// visit surveys a subtree. Tokens before position shared also serve a more recent sequence, and
// previous is the position of the last snapshot before the segment.
func (s *survey) visit(seg *segment, shared, previous int) below {
	c := s.cache
	seg.children = slices.DeleteFunc(seg.children, func(child *segment) bool { return !c.holds(&child.saved) })
	seg.snapshots = slices.DeleteFunc(seg.snapshots, func(snap *snapshot) bool { return !c.holds(&snap.saved) })
	sharedUpTo := func(used, start int) int {
		if used < seg.used {
			return start
		}
		return shared
	}

	var found below
	continued := 0 // The furthest position from which a child leads to a snapshot.
	for _, child := range seg.children {
		under := s.visit(child, sharedUpTo(child.used, child.start), seg.snapshotBefore(child.start+1, previous))
		found.memory, found.snapshot = found.memory || under.memory, found.snapshot || under.snapshot
		if under.snapshot {
			continued = max(continued, child.start)
		}
	}
	for i, snap := range seg.snapshots {
		tokens := snap.at - seg.snapshotBefore(snap.at, previous)
		if snap.anchor {
			tokens *= anchorWeight
		}
		if i == len(seg.snapshots)-1 && snap.at > continued {
			tokens = max(tokens, snap.at-sharedUpTo(snap.used, seg.start))
		}
		s.count(&snap.saved, tokens, true)
		found.memory, found.snapshot = found.memory || snap.data != nil, true
	}

	tokens := seg.end() - shared
	if c.snapshots && !found.snapshot && seg != s.growing {
		tokens = 0
	}
	s.count(&seg.saved, tokens, !found.memory)
	found.memory = found.memory || seg.data != nil
	return found
}

// count adds a piece to the survey. One that others in memory depend on may leave only for the disk.
func (s *survey) count(piece *saved, tokens int, expendable bool) {
	if piece.data == nil {
		return
	}
	s.bytes += int64(cap(piece.data))
	s.pieces++
	worth := float64(tokens) / math.Sqrt(float64(1+s.cache.clock-piece.used))
	if piece.file != "" && s.cache.store.Written(piece.file) {
		worth, expendable = worth*storedWeight, true
	}
	if expendable && worth < s.lowest {
		s.victim, s.lowest = piece, worth
	}
}

// snapshotBefore returns the position of the segment's last snapshot before at, or otherwise.
func (s *segment) snapshotBefore(at, otherwise int) int {
	for _, snap := range slices.Backward(s.snapshots) {
		if snap.at < at {
			return snap.at
		}
	}
	return otherwise
}
