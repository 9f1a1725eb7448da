package scheduler

import (
	"context"
	"time"

	"tcserve/engine/cache"
	"tcserve/engine/draft"
	"tcserve/turn"
	"tcserve/vocab"
)

// A Job is a prompt to continue.
type Job struct {
	Prompt     []vocab.Token // Not empty.
	Boundaries []turn.Boundary
	Writer     Writer
}

// A Writer chooses a reply's tokens. The scheduler calls it on the decode loop, so it must not
// wait. The tokens that it returns are final, and are copied before the next call.
type Writer interface {
	// Begin returns the tokens that start the reply whatever the model thinks.
	Begin() (tokens []vocab.Token, done bool)
	// Next returns the token sampled from logits, and any that must follow it.
	Next(logits []float32) (tokens []vocab.Token, done bool)
	// WantsDrafts reports whether the reply is at a place where it may be copying text.
	WantsDrafts() bool
	// Admits returns how many of the guessed tokens could come next.
	Admits(guess []vocab.Token) int
}

// A Report says what a job cost. Positions count the job's own prompt tokens.
type Report struct {
	Cached   int  // Prompt tokens that were not computed.
	Known    int  // Prompt tokens that an earlier sequence shared; more than Cached if no snapshot was there.
	Diverged bool // Whether that sequence went on differently at Known.
	FromDisk bool

	Drafted, DraftsAccepted int

	Submitted, Admitted, FirstToken time.Time
}

// A sequence is a job in progress, or a finished one that is still in its slot.
type sequence struct {
	ctx    context.Context //nolint:containedctx // The request's, carried to the loop.
	writer Writer          // Nil for idle work.
	result chan error
	report Report

	tokens   []vocab.Token // The prompt, then the reply.
	prompt   int
	asked    int // The prompt's length before it was respelled.
	computed int // The tokens that the slot holds.
	cached   int // The tokens that the cache was last given, or gave.
	begun    bool

	boundaries []turn.Boundary
	stops      []stop        // Snapshots still to take.
	restoring  []cache.Piece // Pieces still to restore; computed counts them already.
	drafter    draft.Drafter
	idle       *anticipation

	slot     int
	finished bool
	// parked is set while the sequence waits for another to finish and leave it room.
	parked bool
}

func (q *sequence) pending() int { return len(q.tokens) - q.computed }

func (q *sequence) runnable() bool { return !q.finished && len(q.restoring) == 0 }

// reusable returns the tokens that need not be computed: all but the last, whose logits are wanted.
func (q *sequence) reusable() []vocab.Token {
	if q.writer == nil {
		return q.tokens
	}
	return q.tokens[:len(q.tokens)-1]
}

// held returns the tokens that other sequences may take from the slot.
func (q *sequence) held() []vocab.Token {
	if len(q.restoring) > 0 {
		return nil
	}
	return q.tokens[:q.computed]
}
