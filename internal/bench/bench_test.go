package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func exchanges(day []scene) (all []*exchange) {
	for _, s := range day {
		all = append(all, slices.Concat(s.lanes...)...)
	}
	return all
}

func TestSeedChoosesTheDay(t *testing.T) {
	text := func(seed uint64) (all string) {
		for _, e := range exchanges(newDay(seed, 0.2)) {
			all += encode(e.tools) + e.system + e.input + wire(e.reply)
		}
		return all
	}
	if first := text(1); first != text(1) || first == text(2) {
		t.Error("a seed must give one day, and another seed another")
	}
}

func TestEachCueHasOneReply(t *testing.T) {
	for seed := range uint64(30) {
		seen := map[string]bool{}
		for _, e := range exchanges(newDay(seed, 0.05)) {
			if seen[e.cue()] {
				t.Errorf("seed %d has the cue %q twice", seed, e.cue())
			}
			seen[e.cue()] = true
		}
	}
}

func TestOracle(t *testing.T) {
	var o oracle
	for _, step := range []struct {
		name            string
		pause           bool
		prompt, next    []int
		generated, want int
	}{
		{"cold", false, []int{1, 2, 3}, []int{1, 2, 3, 4, 5, 6}, 2, 4},
		{"a tool's result", false, []int{1, 2, 3, 4, 5, 6}, []int{1, 2, 7, 7, 7}, 1, 2},
		{"thoughts dropped, no pause", false, []int{1, 2, 7, 8}, nil, 1, 2},
		{"thoughts dropped, after a pause", true, []int{1, 2, 7, 7, 7, 9}, nil, 3, 3},
		{"the same prompt again", false, []int{1, 2, 3}, nil, 1, 1},
	} {
		if step.pause {
			o.pause()
		}
		if got := o.serve(step.prompt, step.next, step.generated); got != step.want {
			t.Errorf("%s: %d tokens, want %d", step.name, got, step.want)
		}
	}
}

func TestOnlyWorkInsideTheWaitCounts(t *testing.T) {
	log := "0 1000000000 100 8\n" + // In the pause.
		"1000000000 3000000000 100 8\n" + // Half in it.
		"3000000000 4000000000 10 1\n" +
		"6000000000 7000000000 100 8\n"
	got, err := workDuring(log, interval{time.Unix(2, 0), time.Unix(5, 0)})
	if want := (work{tokens: 60, seconds: 2, price: 5}); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

// answering returns a server that always says the same.
func answering(t *testing.T, reply message) *server {
	answer := response{Usage: usage{Prompt: 1}}
	answer.Choices[0].Message = reply
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(encode(answer)))
	}))
	t.Cleanup(mock.Close)
	return &server{name: "mock", url: mock.URL}
}

func TestReplayOffItsScriptIsAnError(t *testing.T) {
	day := newDay(1, 0.1)
	// The first reply is right, and the second is not.
	_, err := agent{day: day, scripted: true}.play(t.Context(), answering(t, day[0].lanes[0][0].reply))
	if err == nil || !strings.Contains(err.Error(), "left its script") {
		t.Errorf("got %v", err)
	}
}

func TestLiveHistoryHoldsWhatTheModelSaid(t *testing.T) {
	day := newDay(1, 0.1)[:2]
	for prompted, results := range map[bool]string{false: "tool", true: "user"} {
		p, err := agent{day: day, prompted: prompted}.play(t.Context(), answering(t, message{Role: "assistant", Content: "Hm."}))
		if err != nil {
			t.Fatal(err)
		}
		r := p.request(day[0].lanes[0][2])
		var roles []string
		for _, m := range r.Messages {
			roles = append(roles, m.Role)
		}
		if diff := cmp.Diff([]string{"system", "user", "assistant", results}, roles); diff != "" {
			t.Fatal(diff)
		}
		if r.Messages[2].Content != "Hm." || (r.Tools == nil) != prompted {
			t.Errorf("prompted %v: the reply is %q, with %d tools", prompted, r.Messages[2].Content, len(r.Tools))
		}
	}
}
