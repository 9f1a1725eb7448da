package wire

import (
	"context"
	"errors"
	"time"

	"tcserve/chat"
)

// KeepAliveInterval is the longest silence on a connection. The least patient client that we
// know waits 60 s.
const KeepAliveInterval = 10 * time.Second

// relayBuffer is how many events can gather while the last ones are being sent.
const relayBuffer = 64

// A sink is where a reply's events go: out as they come, or into one body.
type sink interface {
	event(chat.Event)
	keepAlive()
	// flush sends what the calls above have gathered, and reports whether there was any.
	flush() (bool, error)
}

// relay runs a turn into a sink until its Done event, or else returns the reason. The turn
// has stopped by the time that it returns.
func relay(ctx context.Context, turn chat.Turn, to sink) error {
	ctx, cancel := context.WithCancel(ctx)
	events := make(chan chat.Event, relayBuffer)
	var failure error
	go func() {
		defer close(events)
		failure = chat.Contain(func() error { return run(ctx, turn, events) })
	}()
	defer func() {
		cancel()
		for range events { // Waits for the goroutine.
		}
	}()

	silence := time.NewTicker(KeepAliveInterval)
	defer silence.Stop()
	for {
		select {
		case <-silence.C:
			to.keepAlive()
		case event, open := <-events:
			if !open {
				return failure
			}
			to.event(event)
			if len(events) > 0 {
				continue // A burst goes out in one write.
			}
		}
		sent, err := to.flush()
		if err != nil {
			return context.Canceled // The client has left, or has stopped reading.
		}
		if sent {
			silence.Reset(KeepAliveInterval)
		}
	}
}

func run(ctx context.Context, turn chat.Turn, events chan<- chat.Event) error {
	for event, err := range turn.Run(ctx) {
		if err != nil {
			return err
		}
		events <- event
		if event.Kind == chat.Done {
			return nil
		}
		if ctx.Err() != nil {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return errors.New("the reply ended without a finish reason")
}
