package scheduler

import (
	"context"
	"slices"
	"time"

	"tcserve/engine/cache"
	"tcserve/vocab"
)

const (
	// idleDelay lets a client that answers at once, as in a tool loop, find the device free.
	idleDelay = 250 * time.Millisecond
	// maxAnticipated bounds idle work. Only the latest few conversations are likely to go on.
	maxAnticipated = 4
)

// An anticipation is the expected start of a conversation's next prompt.
type anticipation struct {
	tokens []vocab.Token
	// kept is how much of it the last prompt had. A later prompt that shares as much has taken
	// the conversation on.
	kept int
	rank cache.Rank
}

// Anticipate has idle time compute next, the expected start of the prompt that follows prompt.
// If the conversation is resting, which is to say waiting for a person, it is also kept on disk.
func (s *Scheduler) Anticipate(prompt, next []vocab.Token, resting bool) {
	a := &anticipation{tokens: next, kept: vocab.CommonPrefix(prompt, next)}
	if resting {
		a.rank = cache.Anchor
	}
	s.send(func() {
		s.anticipated = append(s.anticipated, a)
		s.anticipated = slices.Delete(s.anticipated, 0, max(len(s.anticipated)-maxAnticipated, 0))
	})
}

// idleTime returns a channel that fires when idle work may start, or nil if there is none to do.
func (s *Scheduler) idleTime() <-chan time.Time {
	if len(s.anticipated) == 0 || s.running() > 0 {
		return nil
	}
	return time.After(time.Until(s.lastBusy.Add(idleDelay)))
}

// startIdleWork takes up the longest anticipation. It stays on the list, to be resumed if a
// request interrupts it, until nothing is left to compute.
func (s *Scheduler) startIdleWork() {
	a := slices.MaxFunc(s.anticipated, func(a, b *anticipation) int { return len(a.tokens) - len(b.tokens) })
	q := &sequence{ctx: context.Background(), result: make(chan error, 1), tokens: a.tokens, prompt: len(a.tokens), idle: a}
	s.respell(q)
	if from := s.findStart(q); q.prompt-from.at >= minStopGain && from.match.Known < q.prompt {
		s.waiting = append(s.waiting, q)
		return
	}
	s.completeIdleWork(q)
}

func (s *Scheduler) completeIdleWork(q *sequence) {
	s.cache.Raise(q.tokens, q.idle.rank)
	s.anticipated = slices.DeleteFunc(s.anticipated, func(a *anticipation) bool { return a == q.idle })
}

// yieldTo stops idle work for a request, and forgets what the request has overtaken.
func (s *Scheduler) yieldTo(request *sequence) {
	s.anticipated = slices.DeleteFunc(s.anticipated, func(a *anticipation) bool {
		return vocab.CommonPrefix(a.tokens, request.tokens) >= a.kept
	})
	s.waiting = slices.DeleteFunc(s.waiting, func(q *sequence) bool { return q.idle != nil })
	if i := slices.IndexFunc(s.residents, func(q *sequence) bool { return q.idle != nil && !q.finished }); i >= 0 {
		s.finish(s.residents[i], context.Canceled)
	}
}
