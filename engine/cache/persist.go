package cache

import (
	"cmp"
	"slices"

	"tcserve/engine/disk"
	"tcserve/vocab"
)

// diskGain is how many tokens a point must save, over the last one on disk, to be written.
// A 27B's snapshot is 150 MiB, and 2,048 tokens are half a minute of prefill on an M4.
var diskGain = [...]int{Passing: 2048, Anchor: 128, Final: 64}

func (c *Cache) stored(s *saved) bool { return s.file != "" && c.store.Has(s.file) }

func (c *Cache) holds(s *saved) bool { return s.data != nil || c.stored(s) }

// worthDisk reports whether a sequence of the given length, which starts with p, should be written.
func (c *Cache) worthDisk(p path, length int, rank Rank) bool {
	if c.store == nil {
		return false
	}
	p = c.storedPart(p)
	resumable := p.last().end
	if c.snapshots {
		resumable = 0
		if s := p.lastSnapshot(func(s *snapshot) bool { return c.stored(&s.saved) }); s != nil {
			resumable = s.at
		}
	}
	return length-resumable >= diskGain[rank]
}

// storedPart returns the start of a path whose segments are all on disk.
func (c *Cache) storedPart(p path) path {
	n := 1
	for n < len(p) && c.stored(&p[n].saved) {
		n++
	}
	return p[:n]
}

// persistSegments writes a path's segments in order, for as long as the store keeps up.
func (c *Cache) persistSegments(p path, tokens []vocab.Token, rank Rank) {
	for _, step := range p[len(c.storedPart(p)):] {
		if step.data != nil {
			step.file = c.put(disk.Key{Tokens: slices.Concat(tokens[:step.start], step.tokens), Start: step.start}, step.data, rank)
		}
		if !c.stored(&step.saved) {
			return
		}
	}
}

func (c *Cache) persistSnapshot(p path, tokens []vocab.Token, s *snapshot, rank Rank) {
	if s.data != nil && len(c.storedPart(p)) == len(p) {
		s.file = c.put(disk.Key{Tokens: slices.Clone(tokens), Start: len(tokens)}, s.data, rank)
	}
}

// put gives state to the store. When the server stops there is no later chance, so it waits its turn.
func (c *Cache) put(key disk.Key, state []byte, rank Rank) string {
	if rank == Final {
		c.store.Flush()
	}
	return c.store.Put(key, state)
}

// index builds the tree of what is on disk. An entry whose prefix has gone is left out.
func (c *Cache) index(keys []disk.Key) {
	slices.SortFunc(keys, func(a, b disk.Key) int { return cmp.Or(a.Start-b.Start, len(b.Tokens)-len(a.Tokens)) })
	for _, key := range keys {
		p, state := c.follow(key.Tokens), saved{file: c.store.Name(key)}
		switch known := p.last().end; {
		case known < key.Start:
		case key.Start == len(key.Tokens):
			p.snapshotAtEnd().saved = state
		case known < len(key.Tokens):
			// The file may begin with tokens that another segment has; restoring skips those.
			p.extend(key.Tokens[known:], state)
		}
	}
}
