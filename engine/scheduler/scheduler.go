// Package scheduler is the decode loop. One goroutine, locked to its thread, owns the model's
// context and the prefix cache, and repeats three things: admit waiting jobs into slots with all
// the state that can be reused, compute one batch for the running ones, and record the results.
//
// Invariants: a slot holds exactly the first computed tokens of its sequence. A sequence leaves its
// slot only after the cache has been offered its state, so cancelled and parked work is not lost.
// A token reaches a sequence only through its Writer, so neither drafts nor the cache can change
// what is sampled. The loop never waits for a disk or a client.
package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"tcserve/engine/cache"
	"tcserve/engine/draft"
	"tcserve/vocab"
)

const (
	// SpareCells is what a device needs beyond the window: for a segment on its way in, a draft,
	// and a prompt that grew when it was respelled.
	SpareCells = cache.SegmentTokens + maxGrowth + draft.MaxTokens + 1
	maxGrowth  = 192

	// maxRecent bounds the conversations that closing writes to disk, at up to two snapshots of 150 MiB each.
	maxRecent = 8

	reopenPause = time.Second
)

// ErrClosed ends the jobs that a scheduler still had when it was closed.
var ErrClosed = errors.New("the server is shutting down")

// Config describes the model and its device.
type Config struct {
	// Open makes a context with Slots+1 slots, Window+SpareCells cells, and batches of Batch
	// tokens with Outputs(Slots) rows of logits. It is called again after a failure.
	Open   func() (Device, error)
	Slots  int
	Window int
	Batch  int // The most tokens in one pass.
	Layers Layers
	Vocab  *vocab.Vocab
	Cache  *cache.Cache
}

// Outputs returns the most rows of logits that a batch asks for. llama.cpp aborts with fewer than
// one for each slot, scratch included.
func Outputs(slots int) int { return max(slots+1, draft.MaxTokens+1) }

// A Scheduler runs jobs on one model. Its exported methods are safe for concurrent use.
type Scheduler struct {
	config  Config
	inbox   chan func() // Work for the loop, from other goroutines.
	closing chan struct{}
	closed  chan struct{}
	broken  atomic.Pointer[error]
	active  atomic.Int32

	// The rest belongs to the loop.
	memory      *memory
	cache       *cache.Cache
	costs       draft.Costs
	residents   []*sequence // The sequences in slots, oldest first.
	waiting     []*sequence
	anticipated []*anticipation
	recent      []*sequence // The last finished job of each recent conversation.
	lastBusy    time.Time
}

// Start opens the device and starts the loop.
func Start(config Config) (*Scheduler, error) {
	s := &Scheduler{config: config, cache: config.Cache, inbox: make(chan func()), closing: make(chan struct{}), closed: make(chan struct{})}
	opened := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer close(s.closed)
		err := s.open()
		if opened <- err; err == nil {
			s.loop()
		}
	}()
	if err := <-opened; err != nil {
		return nil, err
	}
	return s, nil
}

// Close fails the remaining jobs, gives their state to the cache and frees the device.
func (s *Scheduler) Close() {
	close(s.closing)
	<-s.closed
}

// Health returns the failure that the device is being rebuilt after, or nil.
func (s *Scheduler) Health() error {
	if err := s.broken.Load(); err != nil {
		return *err
	}
	return nil
}

// Active returns how many jobs are in slots.
func (s *Scheduler) Active() int { return int(s.active.Load()) }

// Run queues a job and waits until its writer is done, it fails or ctx ends.
func (s *Scheduler) Run(ctx context.Context, job Job) (Report, error) {
	q := &sequence{
		ctx: ctx, writer: job.Writer, result: make(chan error, 1), report: Report{Submitted: time.Now()},
		tokens: slices.Clone(job.Prompt), prompt: len(job.Prompt), asked: len(job.Prompt), boundaries: job.Boundaries,
	}
	if !s.send(func() { s.enqueue(q) }) {
		return q.report, ErrClosed
	}
	err := <-q.result
	return q.report, err
}

func (s *Scheduler) send(work func()) bool {
	select {
	case s.inbox <- work:
		return true
	case <-s.closing:
		return false
	}
}

func (s *Scheduler) open() error {
	device, err := s.config.Open()
	if err != nil {
		return err
	}
	if s.memory, err = newMemory(device, s.config.Layers, s.config.Slots); err != nil {
		device.Close()
	}
	return err
}

func (s *Scheduler) loop() {
	for s.receive() {
		s.dropCancelled()
		s.admit()
		s.publish()
		if err := s.step(); err != nil && !s.rebuild(err) {
			return
		}
		s.publish()
	}
	for _, q := range slices.Clone(s.residents) {
		if s.checkpoint(q, cache.Final); !q.finished && q.idle == nil {
			s.remember(q)
		}
	}
	for _, q := range s.recent {
		s.cache.Raise(q.tokens, cache.Final)
		// The reply may not come back as it is: a client retries, or leaves out the thought.
		s.cache.Raise(q.tokens[:q.prompt-1], cache.Final)
	}
	s.failAll(ErrClosed)
	s.memory.Close()
}

// receive does what other goroutines have sent, waiting for it only if nothing else can be done.
// It reports whether the loop goes on.
func (s *Scheduler) receive() bool {
	canCompute := slices.ContainsFunc(s.residents, (*sequence).runnable)
	canAdmit := len(s.waiting) > 0 && s.running() == 0
	if !canCompute && !canAdmit {
		s.memory.Rest()
		select {
		case work := <-s.inbox:
			work()
		case <-s.idleTime():
			s.startIdleWork()
		case <-s.closing:
		}
	}
	for {
		select {
		case work := <-s.inbox:
			work()
		case <-s.closing:
			return false
		default:
			return true
		}
	}
}

// running counts the unfinished sequences in slots.
func (s *Scheduler) running() int {
	n := 0
	for _, q := range s.residents {
		if !q.finished {
			n++
		}
	}
	return n
}

// publish updates what Active returns. Idle work is no job.
func (s *Scheduler) publish() {
	var jobs int32
	for _, q := range s.residents {
		if !q.finished && q.idle == nil {
			jobs++
		}
	}
	s.active.Store(jobs)
}

func (s *Scheduler) dropCancelled() {
	for _, q := range slices.Clone(s.residents) {
		if !q.finished && q.ctx.Err() != nil {
			s.finish(q, q.ctx.Err())
		}
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(q *sequence) bool {
		err := q.ctx.Err()
		if err != nil {
			q.result <- err
		}
		return err != nil
	})
}

// finish ends a job. Its sequence stays in the slot, for the request that will continue it.
func (s *Scheduler) finish(q *sequence, err error) {
	q.result <- err
	q.finished, q.writer, s.lastBusy = true, nil, time.Now()
	q.ctx, q.drafter = nil, draft.Drafter{} // The sequence outlives its request.
	for _, w := range s.waiting {
		w.parked = false
	}
	if len(q.restoring) > 0 {
		s.evict(q)
	} else if q.computed-q.cached >= minEndGain {
		s.checkpoint(q, cache.Passing)
	}
	if q.idle == nil {
		s.remember(q)
	} else if err == nil {
		s.completeIdleWork(q)
	}
}

// remember notes a conversation to keep on disk at the end, in place of its earlier turn.
func (s *Scheduler) remember(q *sequence) {
	s.recent = slices.DeleteFunc(s.recent, func(r *sequence) bool { return vocab.CommonPrefix(r.tokens, q.tokens) >= r.prompt })
	s.recent = append(slices.Delete(s.recent, 0, max(len(s.recent)+1-maxRecent, 0)), q)
}

func (s *Scheduler) failAll(err error) {
	for _, q := range slices.Concat(s.residents, s.waiting) {
		if !q.finished {
			q.finished = true
			q.result <- err
		}
	}
	s.residents, s.waiting = nil, nil
}

// rebuild replaces the device, because after one failure on Metal every later pass fails too.
// The cache holds only state from before the failure, and waiting jobs lose nothing by it.
func (s *Scheduler) rebuild(cause error) bool {
	slog.Error("decoding failed; rebuilding the context", "error", cause)
	s.broken.Store(&cause)
	waiting := s.waiting
	s.waiting, s.anticipated = nil, nil
	s.failAll(cause)
	s.waiting = waiting
	s.memory.Close()

	for err := s.open(); err != nil; err = s.open() {
		slog.Error("the context cannot be rebuilt yet", "error", err)
		if !s.refuseFor(reopenPause, err) {
			return false
		}
	}
	for _, q := range s.waiting {
		q.parked = false
	}
	s.broken.Store(nil)
	return true
}

// refuseFor fails every job for a while, and reports whether the loop goes on.
func (s *Scheduler) refuseFor(pause time.Duration, cause error) bool {
	for over := time.After(pause); ; {
		s.failAll(cause)
		select {
		case work := <-s.inbox:
			work()
		case <-over:
			return true
		case <-s.closing:
			return false
		}
	}
}
