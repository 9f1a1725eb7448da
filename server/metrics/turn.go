package metrics

import (
	"context"
	"errors"
	"iter"
	"time"

	"tcserve/chat"
)

// The outcomes of a request that has no finish.
const (
	cancelled   = "cancelled"
	failed      = "failed"
	refused     = "refused"
	overflow    = "overflow"
	unavailable = "unavailable"
)

var finishOutcomes = map[chat.Finish]string{chat.FinishStop: "stop", chat.FinishCalls: "calls", chat.FinishLength: "length"}

func refusalOutcome(err error) string {
	refusal, known := errors.AsType[*chat.Error](err)
	switch {
	case !known || refusal.Kind == chat.Internal:
		return failureOutcome(err)
	case refusal.Kind == chat.Overflow:
		return overflow
	case refusal.Kind == chat.Unavailable:
		return unavailable
	default:
		return refused
	}
}

func failureOutcome(err error) string {
	if errors.Is(err, context.Canceled) {
		return cancelled
	}
	return failed
}

// A turn counts its events as they pass.
type turn struct {
	chat.Turn
	meter     *Meter
	preparing time.Duration
}

// Run counts each event before it passes it on, so a client that has its reply finds it counted.
func (t turn) Run(ctx context.Context) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		c := count{turn: t}
		for event, err := range t.Turn.Run(ctx) {
			if c.add(event, err); !yield(event, err) {
				break
			}
		}
		c.end(cancelled)
	}
}

// A count follows one run.
type count struct {
	turn
	inCall, ended bool
}

func (c *count) add(e chat.Event, err error) {
	switch {
	case err != nil:
		c.end(failureOutcome(err))
	case e.Kind == chat.CallStart:
		c.inCall = true
	case e.Kind == chat.CallEnd:
		c.endCall("whole")
	case e.Kind == chat.Done:
		c.addFigures(e)
		c.end(finishOutcomes[e.Finish])
	}
}

func (c *count) addFigures(done chat.Event) {
	model := label(c.Model())
	c.meter.queue.WithLabelValues(model).Observe(done.Work.Queued.Seconds())
	c.meter.firstToken.WithLabelValues(model).Observe((c.preparing + done.Work.Queued + done.Work.Reading).Seconds())
	for _, total := range c.meter.totals {
		total.WithLabelValues(model).Add(total.of(done))
	}
}

func (c *count) endCall(outcome string) {
	if c.inCall {
		c.inCall = false
		c.meter.calls.WithLabelValues(label(c.Model()), outcome).Inc()
	}
}

// end counts the first outcome that it is given.
func (c *count) end(outcome string) {
	if !c.ended {
		c.ended = true
		c.endCall("cut")
		c.meter.requests.WithLabelValues(label(c.Model()), outcome).Inc()
	}
}
