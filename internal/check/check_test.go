package check

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
)

// A fake is a sound server with an able model, but for one flaw.
type fake struct {
	chat.Runner
	flaw string
	seen map[string]bool // Prompts.
}

type fakeTurn struct {
	chat.Turn
	events []chat.Event
	err    error
}

func (t fakeTurn) Run(context.Context) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		for _, e := range t.events {
			if !yield(e, nil) {
				return
			}
		}
		if t.err != nil {
			yield(chat.Event{}, t.err)
		}
	}
}

func (f fake) Prepare(_ context.Context, r *chat.Request) (chat.Turn, error) {
	var events []chat.Event
	done := chat.Event{Kind: chat.Done, Finish: chat.FinishStop, Usage: chat.Usage{Prompt: 200, Completion: 8}}
	switch {
	case f.flaw == "failed decode":
		return fakeTurn{err: errors.New("the device is lost")}, nil
	case f.flaw == "small window":
		return nil, chat.NewOverflow(200, 128)
	case r.Raw != nil:
		events = f.repeat(r.Sampling)
	case r.Thinking.Budget != nil:
		done.Usage.Reasoning = either(f, "endless thought", r.MaxTokens, *r.Thinking.Budget)
		events = []chat.Event{{Kind: chat.ReasoningDelta, Text: either(f, "no thought", "", "Hm.")}, text(either(f, "no answer", "", "21"))}
	case r.ToolChoice.Mode == chat.ToolsNone:
		events = []chat.Event{text(either(f, "ignores results", "I do not know.", r.Messages[2].Text))}
	case len(r.Tools) > 0:
		events, done.Finish = f.call(r), either(f, "endless call", chat.FinishLength, chat.FinishCalls)
	default:
		events = f.recite(r.Messages[0].Text, &done.Usage)
	}
	return fakeTurn{events: append(events, done)}, nil
}

func (fake) Tokenize(context.Context, string, string, chat.TokenizeOptions) ([]int32, error) {
	return []int32{1}, nil
}

func either[T any](f fake, flaw string, flawed, sound T) T {
	if f.flaw == flaw {
		return flawed
	}
	return sound
}

func text(s string) chat.Event { return chat.Event{Kind: chat.TextDelta, Text: s} }

// token is sampled with a probability, and "other" has the rest.
func token(s string, p float64) chat.Event {
	top := []chat.Logprob{{Token: s, Value: math.Log(p)}, {Token: "other", Value: math.Log(1 - p)}}
	return chat.Event{Kind: chat.TextDelta, Logprobs: []chat.Logprob{{Token: s, Top: top}}}
}

func (f fake) repeat(s chat.Sampling) []chat.Event {
	penalised := *s.PresencePenalty > 0 && f.flaw != "no presence penalty" ||
		*s.FrequencyPenalty > 0 && f.flaw != "no frequency penalty" || *s.RepeatPenalty > 1 && f.flaw != "no repeat penalty"
	if penalised || f.flaw == "no bias" {
		return []chat.Event{token("go", 0.9), token("on", 0.9)}
	}
	return []chat.Event{token("go", 0.9), token("go", 0.9)}
}

func (f fake) call(r *chat.Request) (events []chat.Event) {
	arguments := []string{either(f, "bad type", `{"city":1}`, `{"city":"Seoul"}`)}
	if r.Tools[0].Strict {
		arguments = []string{`{"room":"A12","nights":2}`, either(f, "loose strict", `{"room":"B7","nights":30}`, `{"room":"B07","nights":14}`)}
		arguments = arguments[:either(f, "single calls", 1, 2)]
	} else if f.flaw == "endless call" {
		return []chat.Event{{Kind: chat.CallStart, CallName: weather.Name}}
	}
	if f.flaw == "no calls" || f.flaw == "unwilling" && r.ToolChoice.Mode == chat.ToolsAuto {
		return []chat.Event{text("No.")}
	}
	for _, a := range arguments {
		events = append(events, chat.Event{Kind: chat.CallStart, CallName: either(f, "bad name", "other", r.Tools[0].Name)},
			chat.Event{Kind: chat.ArgumentsDelta, Text: a}, chat.Event{Kind: chat.CallEnd})
	}
	return events
}

func (f fake) recite(prompt string, usage *chat.Usage) []chat.Event {
	_, list, _ := strings.Cut(prompt, opening)
	items := strings.Split(list, ",")
	first, p := either(f, "ignores the prompt", items[0][:1], items[0]), 0.9
	if f.seen[prompt] {
		usage.Cached = either(f, "no cache", 0, 190)
		first, p = either(f, "wrong state", " other things", first), 0.8 // Rounding moves a little.
	}
	if f.flaw == "small cache" {
		clear(f.seen)
	}
	f.seen[prompt] = true
	said := either(f, "loses its place", items[5], items[0]) + "," + items[6]
	return []chat.Event{token(first, p), text(either(f, "noise", "@@@@", either(f, "silence", "", said)))}
}

// A keeper holds on to requests, as the engine does for its idle work.
type keeper struct {
	fake
	asSent map[*chat.Request]string
}

func (k keeper) Prepare(ctx context.Context, r *chat.Request) (chat.Turn, error) {
	k.asSent[r] += fmt.Sprint(*r)
	return k.fake.Prepare(ctx, r)
}

func TestARequestDoesNotChangeOnceItIsSent(t *testing.T) {
	k := keeper{fake{flaw: "unwilling"}, map[*chat.Request]string{}}
	if _, err := (subject{server: k}).roundTrip(t.Context()); err != nil || len(k.asSent) != 3 {
		t.Fatalf("got %v after %d requests, want 3", err, len(k.asSent))
	}
	for r, want := range k.asSent {
		if got := fmt.Sprint(*r); got != want {
			t.Errorf("%s became %s", want, got)
		}
	}
}

func TestEachFlawGetsItsVerdict(t *testing.T) {
	const all = "backend,tool round trip,closed thought,strict, parallel,penalties,cache restore"
	for _, c := range []struct {
		flaw, checks string
		verdict      Verdict
		detail       string
	}{
		{"none", all, Pass, ""},
		{"small cache", all, Pass, ""},
		{"failed decode", all, Fail, "device is lost"},
		{"small window", all, Skipped, "window is too small"},
		{"noise", "backend", Fail, "@@@@"},
		{"silence", "backend", Fail, "cannot copy"},
		{"loses its place", "backend", Weak, "wrong place"},
		{"bad type", "tool round trip", Fail, "break the schema"},
		{"bad name", "tool round trip,strict, parallel", Fail, "not offered"},
		{"no calls", "tool round trip,strict, parallel", Fail, "was required"},
		{"unwilling", "tool round trip", Weak, "only when it is required"},
		{"endless call", "tool round trip", Weak, "did not end"},
		{"ignores results", "tool round trip", Weak, "ignores its result"},
		{"cannot think", "closed thought", Skipped, "no thinking"},
		{"endless thought", "closed thought", Fail, "budget"},
		{"no thought", "closed thought", Weak, "not to think"},
		{"no answer", "closed thought", Weak, "no answer"},
		{"loose strict", "strict, parallel", Fail, "break the schema"},
		{"single calls", "strict, parallel", Weak, "made 1"},
		{"no presence penalty", "penalties", Fail, "presence"},
		{"no frequency penalty", "penalties", Fail, "frequency"},
		{"no repeat penalty", "penalties", Fail, "repeat_penalty"},
		{"no bias", "penalties", Fail, "logit_bias"},
		{"no cache", "cache restore", Fail, "only 0 of 200"},
		{"wrong state", "cache restore", Fail, "moved by 0.90"},
		{"ignores the prompt", "cache restore", Weak, "would not show"},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			results := slices.Collect(Run(t.Context(), fake{flaw: c.flaw, seen: map[string]bool{}}, chat.Model{Thinks: c.flaw != "cannot think"}))
			if len(results) != len(checks) {
				t.Fatalf("got %+v", results)
			}
			for _, got := range results {
				verdict, detail := Pass, ""
				if strings.Contains(c.checks, got.Name) {
					verdict, detail = c.verdict, c.detail
				}
				if got.Verdict != verdict || !strings.Contains(got.Detail, detail) {
					t.Errorf("got %+v, want %s with %q", got, verdict, detail)
				}
			}
		})
	}
}

func TestAnInterruptedCheckHasNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := slices.Collect(Run(ctx, fake{flaw: "failed decode"}, chat.Model{})); got != nil {
		t.Errorf("got %+v", got)
	}
}

func TestDriftEndsWhereRepliesPart(t *testing.T) {
	tie := []chat.Logprob{{Token: "a", Value: -0.7}, {Token: "b", Value: -0.7}}
	a, b := []chat.Logprob{{Token: "a", Top: tie}, token("x", 0.9).Logprobs[0]}, []chat.Logprob{{Token: "b", Top: tie}, token("y", 0.9).Logprobs[0]}
	if parted, silent := drift(a, b), drift(a, nil); parted > 1e-9 || silent != 1 {
		t.Errorf("a tie that falls the other way drifts %g, and a missing reply %g", parted, silent)
	}
}
