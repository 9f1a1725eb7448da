package cache

import (
	"errors"

	"tcserve/vocab"
)

// A Source saves the state of a sequence on the model.
type Source interface {
	// Attention returns the attention cells of positions [start, end).
	Attention(start, end int) ([]byte, error)
	// Snapshot returns the state of the other layers, as it is after the last token.
	Snapshot() ([]byte, error)
}

// A Rank says how likely a later prompt is to resume at a point.
type Rank uint8

// The ranks.
const (
	Passing Rank = iota // A point on the way.
	Anchor              // Where prompts branch, or where a conversation has come to rest.
	Final               // Where a conversation stood when the server stopped.
)

// Add makes a sequence resumable after its last token, saving only what the cache lacks.
func (c *Cache) Add(tokens []vocab.Token, rank Rank, source Source) error {
	if len(tokens) == 0 || c.maxBytes == 0 && c.store == nil {
		return nil
	}
	p := c.follow(tokens)
	c.touch(p)
	defer func() { c.touch(p) }() // New files must not look newer than those that they depend on.
	worthDisk := c.worthDisk(p, len(tokens), rank)
	if worthDisk {
		c.persistSegments(p, tokens, rank)
	}
	for p.last().end < len(tokens) {
		start, end := p.last().end, min(p.last().end+SegmentTokens, len(tokens))
		state, err := source.Attention(start, end)
		if err != nil {
			return err
		}
		p = p.extend(tokens[start:end], saved{data: state, used: c.clock})
		if worthDisk {
			c.persistSegments(p, tokens, rank)
		}
		// Trimming as we go keeps a long sequence from overshooting the budget.
		if c.trimAround(p); !c.holds(&p.last().saved) {
			return nil
		}
	}
	defer c.trim()
	if !c.snapshots {
		return nil
	}

	s := p.snapshotAtEnd()
	s.used, s.anchor = c.clock, s.anchor || rank != Passing
	if !c.holds(&s.saved) {
		var err error
		if s.data, err = source.Snapshot(); err != nil {
			return err
		}
	}
	if worthDisk {
		c.persistSnapshot(p, tokens, s, rank)
	}
	return nil
}

// Raise gives a higher rank to the last point at which a sequence is already resumable.
func (c *Cache) Raise(tokens []vocab.Token, rank Rank) {
	_ = c.Add(tokens[:c.Find(tokens).Resumable], rank, gone{}) // State that has gone needs no rank.
}

// gone is the source of a sequence that is no longer on the model.
type gone struct{}

func (gone) Attention(int, int) ([]byte, error) { return nil, errors.ErrUnsupported }
func (gone) Snapshot() ([]byte, error)          { return nil, errors.ErrUnsupported }
