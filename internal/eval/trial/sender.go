package trial

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/llm"
)

// Settings hold for every request.
type Settings struct {
	Temperature float64
	MaxTokens   int
	Timeout     time.Duration
}

// A Sender makes the requests of trials that differ only in the guard. It sends no request twice, so
// those trials have the same replies, at the same cost, until the guard acts. One goroutine uses it.
type Sender struct {
	client        *llm.Client
	model         string
	settings      Settings
	unconstrained bool
	sent          []exchange
}

type exchange struct {
	request llm.Request
	llm.Reply
	seconds float64
}

// NewSender takes a variant that is [Variant.Unguarded].
func NewSender(client *llm.Client, model string, v Variant, s Settings) *Sender {
	return &Sender{client: v.configure(client.With("temperature", s.Temperature)), model: model, settings: s, unconstrained: v.Mode == Unconstrained}
}

func (s *Sender) send(ctx context.Context, r llm.Request) (e exchange, err error) {
	r.Model, r.MaxTokens = s.model, s.settings.MaxTokens
	if s.unconstrained {
		r.Answer = chat.Answer{}
	}
	if i := slices.IndexFunc(s.sent, func(e exchange) bool { return reflect.DeepEqual(e.request, r) }); i >= 0 {
		e = s.sent[i]
	} else {
		ctx, cancel := context.WithTimeoutCause(ctx, s.settings.Timeout, fmt.Errorf("the server did not finish a reply within %s", s.settings.Timeout))
		defer cancel()
		start := time.Now()
		if e.Reply, err = s.client.Complete(ctx, r, func(llm.Delta) {}); err != nil {
			return e, err
		}
		e.request, e.seconds = r, time.Since(start).Seconds()
		s.sent = append(s.sent, e)
	}
	e.Calls = slices.Clone(e.Calls) // The agent writes ids into them.
	return e, nil
}
