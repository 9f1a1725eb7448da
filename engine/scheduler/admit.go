package scheduler

import (
	"slices"
	"time"

	"tcserve/engine/cache"
	"tcserve/turn"
	"tcserve/vocab"
)

// headroom is the cells left for each running sequence to grow into when another is admitted.
const headroom = 64

func (s *Scheduler) enqueue(q *sequence) {
	s.yieldTo(q)
	s.respell(q)
	s.waiting = append(s.waiting, q)
}

// respell gives a prompt the spelling that the cache knows best.
func (s *Scheduler) respell(q *sequence) {
	r := s.cache.Respell(q.tokens, s.config.Vocab, maxGrowth)
	var boundaries []turn.Boundary
	for _, b := range q.boundaries {
		if at, ok := r.Position(b.At); ok {
			boundaries = append(boundaries, turn.Boundary{At: at, Kind: b.Kind})
		}
	}
	q.tokens, q.prompt, q.boundaries = r.Tokens, len(r.Tokens), boundaries
}

// admit starts waiting jobs in their order, for as long as there are slots and cells.
func (s *Scheduler) admit() {
	for _, q := range slices.Clone(s.waiting) {
		if s.running() > 0 && (q.parked || s.running() == s.config.Slots) {
			return
		}
		from := s.findStart(q)
		if s.awaitsLeader(q, from) {
			continue
		}
		if s.running() > 0 && !s.fits(q, func(r *sequence) bool { return !r.finished }) {
			return
		}
		s.waiting = slices.DeleteFunc(s.waiting, func(w *sequence) bool { return w == q })
		s.start(q, from)
	}
}

// A start is the best way to begin a sequence.
type start struct {
	at    int // The tokens that need not be computed.
	match cache.Match

	donor  *sequence // The resident with the most tokens in common, or nil.
	common int
	// whole is set when the donor has finished and the sequence continues it, so that all its
	// state can be taken over.
	whole bool
}

func (s *Scheduler) findStart(q *sequence) start {
	from := start{match: s.cache.Find(q.reusable())}
	from.at = from.match.Resumable
	for _, r := range s.residents {
		if common := vocab.CommonPrefix(r.held(), q.reusable()); common > from.common {
			from.donor, from.common = r, common
		}
	}
	if !s.config.Layers.NeedSnapshots() {
		from.at = max(from.at, from.common)
	}
	for _, r := range s.residents {
		if r.finished && r.computed >= from.at && vocab.CommonPrefix(r.held(), q.reusable()) == r.computed {
			from.at, from.donor, from.common, from.whole = r.computed, r, r.computed, true
		}
	}
	return from
}

// awaitsLeader reports whether a running sequence is about to compute much of q's prompt, and if
// so has it leave a snapshot where they part. Requests that arrive together thus share one prefill.
func (s *Scheduler) awaitsLeader(q *sequence, from start) bool {
	for _, r := range s.residents {
		common := vocab.CommonPrefix(r.tokens[:r.prompt], q.reusable())
		if !r.finished && len(r.held()) < common && common-from.at >= minStopGain {
			if s.config.Layers.NeedSnapshots() && r.computed < common {
				r.addStop(stop{common, cache.Anchor})
			}
			return true
		}
	}
	return false
}

// fits estimates whether the pool holds q beside some of the residents, supposing that common
// prefixes are shared. When that is too hopeful, the batch that does not fit parks a sequence.
func (s *Scheduler) fits(q *sequence, among func(*sequence) bool) bool {
	var counted []*sequence
	cells := -headroom
	for _, r := range append(slices.Clone(s.residents), q) {
		if r != q && !among(r) {
			continue
		}
		shared := 0
		for _, other := range counted {
			shared = max(shared, vocab.CommonPrefix(r.tokens, other.tokens))
		}
		cells += len(r.tokens) - shared + headroom
		counted = append(counted, r)
	}
	return cells <= s.config.Window
}

// start puts a sequence in a slot, with what it can take from its donor, and begins to restore the rest.
func (s *Scheduler) start(q *sequence, from start) {
	m, shared := s.memory, min(from.common, from.at)
	// The donor may have to leave to make room, so its cells wait in the scratch slot.
	var err error
	if from.whole {
		m.Copy(from.donor.slot, m.scratch, 0, shared)
		s.evict(from.donor)
	} else if shared > 0 {
		err = m.shareAttention(from.donor.slot, m.scratch, 0, shared)
	}
	if err != nil {
		m.clear(m.scratch)
		shared = 0
	}
	s.makeRoom(q)
	q.slot = s.freeSlot()
	m.Copy(m.scratch, q.slot, 0, shared)
	m.clear(m.scratch)
	s.residents = append(s.residents, q)

	q.computed, q.cached, q.restoring = from.at, from.match.Resumable, nil
	if !from.whole {
		q.restoring = from.match.Pieces(shared)
	}
	if s.config.Layers.NeedSnapshots() {
		q.planStops(from.match, s.droppedTail(q, from.match.Known))
	}
	q.reportStart(from)
	s.cache.Use(from.match)
	s.restore(q)
}

func (q *sequence) reportStart(from start) {
	asAsked := func(position int) int { return min(max(position-(q.prompt-q.asked), 0), q.asked-1) }
	r := &q.report
	if !r.Admitted.IsZero() {
		// A parked sequence gets its own work back, which is no saving.
		r.Cached = min(r.Cached, asAsked(from.at))
		return
	}
	r.Admitted, r.Cached, r.Known = time.Now(), asAsked(from.at), asAsked(max(from.match.Known, from.common))
	r.Diverged = from.match.Diverged && from.match.Known >= from.common
	r.FromDisk = slices.ContainsFunc(q.restoring, func(p cache.Piece) bool { return p.State == nil })
}

// makeRoom empties the slots of finished sequences. Attention spans the whole occupied pool, so
// even an idle sequence slows the running ones; it stays only if the cache cannot bring it back.
func (s *Scheduler) makeRoom(q *sequence) {
	for _, r := range slices.Clone(s.residents) {
		if r.finished && r.computed-s.cache.Find(r.held()).Resumable < minEndGain {
			s.evict(r)
		}
	}
	for len(s.residents) == s.config.Slots || !s.fits(q, func(*sequence) bool { return true }) {
		if !s.evictShortestFinished() {
			return
		}
	}
}

func (s *Scheduler) evictShortestFinished() bool {
	var shortest *sequence
	for _, r := range s.residents {
		if r.finished && (shortest == nil || r.computed < shortest.computed) {
			shortest = r
		}
	}
	if shortest != nil {
		s.evict(shortest)
	}
	return shortest != nil
}

func (s *Scheduler) evict(q *sequence) {
	s.memory.clear(q.slot)
	s.residents = slices.DeleteFunc(s.residents, func(r *sequence) bool { return r == q })
}

// freeSlot returns the lowest, because a hybrid model batches only neighbouring slots together.
func (s *Scheduler) freeSlot() int {
	slot := 0
	for slices.ContainsFunc(s.residents, func(r *sequence) bool { return r.slot == slot }) {
		slot++
	}
	return slot
}

// requeue sends a running sequence back to the head of the queue.
func (s *Scheduler) requeue(q *sequence) {
	s.evict(q)
	q.restoring = nil
	s.waiting = slices.Insert(s.waiting, 0, q)
}

// relieve frees cells after the pool was found full: those of a finished sequence, or else of the
// newest running one, which is parked in the cache until another finishes.
func (s *Scheduler) relieve() bool {
	if s.evictShortestFinished() {
		return true
	}
	if len(s.residents) < 2 {
		return false
	}
	newest := s.residents[len(s.residents)-1]
	s.checkpoint(newest, cache.Passing)
	s.requeue(newest)
	newest.parked = true
	return true
}
