package scheduler

import (
	"errors"
	"slices"
	"time"

	"tcserve/vocab"
)

const (
	// fullRate is the smallest pass that costs no more per token than a full one, on Metal.
	fullRate = 96
	// sharedPass is how long a pass may take while a stream or a newcomer could be waiting on it.
	sharedPass = 500 * time.Millisecond
)

// An offer is what one sequence puts in a batch: its next tokens, then perhaps a draft.
type offer struct {
	*sequence
	count int
	draft []vocab.Token
}

func (o offer) samples() bool { return o.writer != nil && o.count == o.pending() }

// step computes one batch and records its results. An error means that the device is broken.
func (s *Scheduler) step() error {
	offers := s.gather()
	if len(offers) == 0 {
		return nil
	}
	if len(offers) == 1 {
		s.addDraft(&offers[0])
	}
	if err := s.process(offers); err != nil {
		s.memory.clear(s.memory.scratch)
		if errors.Is(err, ErrNoRoom) && s.relieve() {
			return nil
		}
		return err
	}

	row := 0
	var done []*sequence
	for _, o := range offers {
		if s.record(o, row+o.count-1) {
			done = append(done, o.sequence)
		}
		row += o.count + len(o.draft)
	}
	// Saving state takes time, so it waits until every stream has its token.
	for _, q := range done {
		s.finish(q, nil)
	}
	for _, o := range offers {
		s.checkpointIfDue(o.sequence)
	}
	return nil
}

// gather fills a batch, beginning with the sequences that have least to compute, so that neither
// a running stream nor a short request waits for a long prompt.
func (s *Scheduler) gather() []offer {
	runnable := slices.DeleteFunc(slices.Clone(s.residents), func(q *sequence) bool { return !q.runnable() })
	slices.SortStableFunc(runnable, func(a, b *sequence) int { return a.pending() - b.pending() })
	room := s.config.Batch
	idle := slices.ContainsFunc(runnable, func(q *sequence) bool { return q.idle != nil })
	streaming := slices.ContainsFunc(runnable, func(q *sequence) bool { return q.begun })
	if idle || streaming && len(runnable) > 1 {
		for room > fullRate && s.costs.Seconds(room) > sharedPass.Seconds() {
			room -= 32
		}
	}

	var offers []offer
	for _, q := range runnable {
		count := q.chunk(room)
		if q.writer != nil && !q.begun && count == q.pending() {
			q.begun = true
			if q.extend(q.writer.Begin()) {
				s.finish(q, nil)
				continue
			}
			count = q.chunk(room)
		}
		if count > 0 {
			offers, room = append(offers, offer{sequence: q, count: count}), room-count
		}
	}
	slices.SortFunc(offers, func(a, b offer) int { return a.slot - b.slot })
	return offers
}

// chunk returns how many tokens to compute next, out of room: up to the next stop, without
// leaving a remainder so short that it would cost as much as a longer one.
func (q *sequence) chunk(room int) int {
	ahead := q.pending()
	if len(q.stops) > 0 {
		ahead = q.stops[0].at - q.computed
	}
	if ahead <= room {
		return ahead
	}
	return min(room, max(ahead-fullRate, fullRate))
}

func (q *sequence) extend(tokens []vocab.Token, done bool) bool {
	q.tokens = append(q.tokens, tokens...)
	return done
}

// addDraft gives the only running sequence a draft, if one pays on this device. Beside other
// work a batch is already worth its cost.
func (s *Scheduler) addDraft(o *offer) {
	layers := s.config.Layers
	// Rolling back both kinds at once would pin sliding-window cells that the batch needs.
	canRollBack := !layers.Recurrent || !layers.Sliding
	if !canRollBack || !o.samples() || len(o.stops) > 0 || s.running() > 1 || !o.writer.WantsDrafts() {
		return
	}
	guess := o.drafter.Guess(o.tokens)
	most := min(o.writer.Admits(guess), s.config.Batch-o.count)
	o.draft = guess[:o.drafter.Worthwhile(most, o.count, &s.costs, layers.Recurrent)]
	if len(o.draft) > 0 && layers.Recurrent {
		s.memory.Copy(o.slot, s.memory.scratch, 0, o.computed) // Shared until the batch writes to it.
	}
}

func (s *Scheduler) process(offers []offer) error {
	spans, size := make([]Span, len(offers)), 0
	for i, o := range offers {
		spans[i] = Span{Slot: o.slot, Tokens: o.tokens[:o.computed+o.count], Prompt: o.prompt, From: o.computed}
		if o.samples() {
			// The draft borrows the spare capacity that the accepted tokens will overwrite.
			spans[i].Tokens, spans[i].Outputs = append(spans[i].Tokens, o.draft...), 1+len(o.draft)
		}
		size += o.count + len(o.draft)
	}
	began := time.Now()
	err := s.memory.Process(spans)
	if err == nil && len(spans) == 1 {
		s.costs.Record(size, time.Since(began))
	}
	return err
}

// record advances a sequence past a batch, in which row holds its last own token, and reports
// whether it is done. It samples on through the draft for as long as the draft was right.
func (s *Scheduler) record(o offer, row int) (done bool) {
	if !o.samples() {
		o.computed += o.count
		return o.pending() == 0
	}
	if o.report.FirstToken.IsZero() {
		o.report.FirstToken = time.Now()
	}
	start, accepted := len(o.tokens), 0
	for !done && start+accepted == len(o.tokens) {
		done = o.extend(o.writer.Next(s.memory.Logits(row + accepted)))
		accepted = vocab.CommonPrefix(o.tokens[start:], o.draft)
	}
	o.report.Drafted += len(o.draft)
	o.report.DraftsAccepted += accepted
	s.settle(o, accepted)
	return done
}

// settle takes the wrong part of a draft out of the slot. A recurrent state can only go back to
// where the batch began, which leaves the good part for the next batch.
func (s *Scheduler) settle(o offer, accepted int) {
	m, replays := s.memory, s.config.Layers.Recurrent
	switch {
	case accepted == len(o.draft):
		o.computed += o.count + accepted
	case replays:
		m.clear(o.slot)
		m.Copy(m.scratch, o.slot, 0, o.computed)
	default:
		o.computed += o.count + accepted
		m.Truncate(o.slot, o.computed)
	}
	if replays && len(o.draft) > 0 {
		m.clear(m.scratch)
	}
}
