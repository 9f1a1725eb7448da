package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"tcserve/chat"
	"tcserve/engine/generate"
	"tcserve/engine/scheduler"
	"tcserve/turn"
)

// A run is a prepared turn. It implements [chat.Turn].
type run struct {
	engine  *Engine
	request *chat.Request
	turn    *turn.Turn
}

func (r *run) Model() string { return r.engine.info.Name }

func (r *run) PromptTokens() int { return len(r.turn.Prompt) }

func (r *run) Run(ctx context.Context) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		events, failed := newEventQueue(), make(chan error, 1)
		go func() {
			if done, err := contained(func() (chat.Event, error) { return r.generate(ctx, events) }); err != nil {
				failed <- err
			} else {
				events.add(done)
			}
		}()

		var reply chat.Reply
		var err error
		for err == nil {
			select {
			case <-events.ready:
			case err = <-failed:
			case <-ctx.Done():
				err = ctx.Err()
			}
			for _, event := range events.take() {
				if reply.Add(event); event.Kind == chat.Done {
					inBackground(func() { r.anticipate(&reply) })
				}
				if !yield(event, nil) || event.Kind == chat.Done {
					return
				}
			}
		}
		yield(chat.Event{}, err)
	}
}

// generate runs the turn, and returns its Done event.
func (r *run) generate(ctx context.Context, events *eventQueue) (chat.Event, error) {
	e := r.engine
	writer := generate.New(r.turn, generate.Options{
		Vocab: e.model.Vocab, Tokenizer: e.model, Sampling: e.model.sampling.With(r.request.Sampling),
		Logprobs: r.request.Logprobs, TopLogprobs: r.request.TopLogprobs, Emit: events.add,
	})
	inBackground(func() { r.turn.NewMatcher().Warm(ctx) }) // While the prompt is being read.
	report, err := e.scheduler.Run(ctx, scheduler.Job{Prompt: r.turn.Prompt, Boundaries: r.turn.Boundaries, Writer: writer})
	done, writerErr := writer.Result()
	done.Usage.Prompt, done.Usage.Cached = len(r.turn.Prompt), report.Cached
	done.Work = workOf(report, writer.Forced())
	switch {
	case errors.Is(err, scheduler.ErrClosed):
		err = errShuttingDown
	case err == nil:
		err = writerErr
	}
	logTurn(r.Model(), r.turn, report, done, err)
	return done, err
}

func workOf(r scheduler.Report, forced int) chat.Work {
	now := time.Now()
	admitted, firstToken := cmp.Or(r.Admitted, now), cmp.Or(r.FirstToken, now) // A reply may be all forced.
	return chat.Work{
		Queued: admitted.Sub(r.Submitted), Reading: firstToken.Sub(admitted), Writing: now.Sub(firstToken),
		Forced: forced, Drafted: r.Drafted, DraftsAccepted: r.DraftsAccepted,
	}
}

// anticipate has idle time compute what the conversation's next prompt will start with.
func (r *run) anticipate(reply *chat.Reply) {
	message := reply.Message()
	if reply.Finish == chat.FinishLength && len(message.Calls) > 0 {
		return // A call that was cut short will not come back as it is.
	}
	if next := r.turn.Next(message); len(next) > 0 {
		r.engine.scheduler.Anticipate(r.turn.Prompt, next, len(message.Calls) == 0)
	}
}

// An eventQueue passes events from the decode loop, which must not wait, to a client that may be
// slow. The reply's token limit bounds it.
type eventQueue struct {
	ready  chan struct{}
	mu     sync.Mutex
	events []chat.Event
}

func newEventQueue() *eventQueue { return &eventQueue{ready: make(chan struct{}, 1)} }

func (q *eventQueue) add(events ...chat.Event) {
	if len(events) == 0 {
		return
	}
	q.mu.Lock()
	q.events = append(q.events, events...)
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

func (q *eventQueue) take() []chat.Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.events
	q.events = nil
	return events
}
