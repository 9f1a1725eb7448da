// Package metrics counts what a [chat.Backend] does, for Prometheus.
//
// No label holds anything that a client or a model wrote. A model is labelled with its real name,
// so the number of series is fixed by the models that are served.
package metrics

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tcserve/chat"
)

// waits run from 5 ms to 11 minutes: from a cache hit to a long cold prompt.
var waits = prometheus.ExponentialBuckets(0.005, 2, 18)

// A Meter is a backend that counts the work of another.
type Meter struct {
	chat.Backend
	registry *prometheus.Registry

	responses, requests, calls *prometheus.CounterVec
	queue, firstToken          *prometheus.HistogramVec
	totals                     []total
}

// A total sums one figure of each finished reply.
type total struct {
	*prometheus.CounterVec
	of func(done chat.Event) float64
}

// New returns a meter of the backend.
func New(backend chat.Backend) *Meter {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), modelGauges{backend})
	ours := promauto.With(prometheus.WrapRegistererWithPrefix("tcserve_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return ours.NewCounterVec(prometheus.CounterOpts{Name: name + "_total", Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		return ours.NewHistogramVec(prometheus.HistogramOpts{Name: name + "_seconds", Help: help, Buckets: waits}, []string{"model"})
	}
	m := &Meter{
		Backend: backend, registry: registry,
		responses:  counter("http_responses", "HTTP responses, by route and status.", "route", "code"),
		requests:   counter("requests", "Requests to a model, by how they ended.", "model", "outcome"),
		calls:      counter("tool_calls", "Tool calls, by whether the model finished them.", "model", "outcome"),
		queue:      histogram("queue", "Time spent waiting for a slot."),
		firstToken: histogram("first_token", "Time until the first token, with loading and queueing."),
	}
	for _, f := range figures {
		m.totals = append(m.totals, total{counter(f.name, f.help, "model"), f.of})
	}
	return m
}

var figures = []struct {
	name, help string
	of         func(done chat.Event) float64
}{
	{"prompt_tokens", "Tokens of prompts.", func(e chat.Event) float64 { return float64(e.Usage.Prompt) }},
	{"prompt_cached_tokens", "Tokens of prompts that were not computed again.", func(e chat.Event) float64 { return float64(e.Usage.Cached) }},
	{"prompt_seconds", "Time from getting a slot to the first token.", func(e chat.Event) float64 { return e.Work.Reading.Seconds() }},
	{"reply_tokens", "Tokens of replies.", func(e chat.Event) float64 { return float64(e.Usage.Completion) }},
	{"reply_seconds", "Time from the first token to the last.", func(e chat.Event) float64 { return e.Work.Writing.Seconds() }},
	{"reasoning_tokens", "Tokens of replies that were thought.", func(e chat.Event) float64 { return float64(e.Usage.Reasoning) }},
	{"forced_tokens", "Tokens that the grammar left no choice about.", func(e chat.Event) float64 { return float64(e.Work.Forced) }},
	{"drafted_tokens", "Tokens that were guessed from earlier text.", func(e chat.Event) float64 { return float64(e.Work.Drafted) }},
	{"drafted_accepted_tokens", "Guessed tokens that the model then chose.", func(e chat.Event) float64 { return float64(e.Work.DraftsAccepted) }},
}

// Handler returns the handler that reports all series.
func (m *Meter) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// CountResponses counts what the handler of a route answers. The route is a pattern, never a client's path.
func (m *Meter) CountResponses(route string, handler http.HandlerFunc) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.responses.MustCurryWith(prometheus.Labels{"route": route}), handler)
}

// Prepare implements [chat.Backend].
func (m *Meter) Prepare(ctx context.Context, request *chat.Request) (chat.Turn, error) {
	began := time.Now()
	prepared, err := m.Backend.Prepare(ctx, request)
	if err != nil {
		model, _ := m.Find(request.Model) // An unknown model has no name.
		m.requests.WithLabelValues(label(model.Name), refusalOutcome(err)).Inc()
		return nil, err
	}
	return turn{Turn: prepared, meter: m, preparing: time.Since(began)}, nil
}

// label allows for a file's name that is not UTF-8, on which Prometheus's client panics.
func label(model string) string { return strings.ToValidUTF8(model, "\uFFFD") }
