package grammar

import (
	"slices"

	"tcserve/vocab"
)

// A recipe says how to write the mask of one state.
type recipe struct {
	surveys []*survey     // Take the tokens that stay inside these pieces,
	tokens  []vocab.Token // and these,
	refused []vocab.Token // but not these.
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
	mask.remove(r.refused)
}

// A cookbook holds the recipes of the states met so far.
type cookbook struct {
	byState table[*recipe]
	recipes slab[recipe]
	surveys slab[*survey]
	tokens  slab[vocab.Token]
}

func (c *cookbook) add(state *node, draft *recipe) *recipe {
	r := &c.recipes.take(1, 64)[0]
	r.surveys = c.surveys.clone(draft.surveys, 128)
	r.tokens, r.refused = c.tokens.clone(draft.tokens, 1<<14), c.tokens.clone(draft.refused, 1<<14)
	c.byState.put(state.id, r)
	return r
}

func (m *machine) recipe(state *node) *recipe {
	if r, ok := m.cookbook.byState.get(state.id); ok {
		return r
	}
	p := &m.planner
	p.machine, p.state, p.patience = m, state, maxFronts
	p.draft = recipe{p.draft.surveys[:0], p.draft.tokens[:0], p.draft.refused[:0]}
	p.split(spot{m.trie, 0, empty}, state, empty)
	if state.is(nullable) {
		p.allow(m.ends)
	}
	for _, terminal := range m.leadingTerminals(state) {
		before := len(p.draft.tokens)
		p.draft.tokens = slices.AppendSeq(p.draft.tokens, matchingTokens(terminal, m.vocab))
		if !m.spend((len(p.draft.tokens) - before) / 16) {
			break
		}
	}
	m.made += 1 + len(p.draft.tokens)/32 // It takes the memory of that many nodes.
	return m.cookbook.add(state, &p.draft)
}
