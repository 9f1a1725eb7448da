package server_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tcserve/chat"
	"tcserve/server"
)

// series returns tcserve's own series, but for buckets, with the model's label made short.
func (s *site) series() (lines []string) {
	for line := range strings.Lines(s.send("GET", "/metrics", "").body) {
		if name, ours := strings.CutPrefix(strings.TrimSpace(line), "tcserve_"); ours && !strings.Contains(name, "_bucket") {
			lines = append(lines, strings.NewReplacer(`model="real/name"`, "m", `"`, "").Replace(name))
		}
	}
	return lines
}

func TestMetricsOfAReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := done(chat.FinishCalls)
		end.Work = chat.Work{Queued: time.Second, Reading: 2 * time.Second, Writing: 4 * time.Second, Forced: 3, Drafted: 6, DraftsAccepted: 5}
		s := serve(t, shelf{says(call("c", "f"), callEnd, end)}, server.Options{})
		s.send("POST", responsesPath, `{"model":"real/name","input":"a"}`)
		s.send("POST", "/v1beta/models/made-up:generateContent", `{"contents":{"parts":{"text":"a"}}}`)
		synctest.Wait()
		same(t, s.series(), []string{
			"drafted_accepted_tokens_total{m} 5", "drafted_tokens_total{m} 6",
			"first_token_seconds_sum{m} 3", "first_token_seconds_count{m} 1", "forced_tokens_total{m} 3",
			"http_responses_total{code=200,route=/v1/responses} 1", "http_responses_total{code=404,route=/v1beta/models/{name...}} 1",
			"model_loaded{model=qwen3.5:27b} 0", "model_loaded{m} 1",
			"prompt_cached_tokens_total{m} 20", "prompt_seconds_total{m} 2", "prompt_tokens_total{m} 30",
			"queue_seconds_sum{m} 1", "queue_seconds_count{m} 1",
			"reasoning_tokens_total{m} 2", "reply_seconds_total{m} 4", "reply_tokens_total{m} 7",
			"requests_running{model=qwen3.5:27b} 0", "requests_running{m} 2",
			"requests_total{model=,outcome=refused} 1", "requests_total{m,outcome=calls} 1",
			"requests_waiting{model=qwen3.5:27b} 0", "requests_waiting{m} 3",
			"tool_calls_total{m,outcome=whole} 1",
		})
	})
}

func TestEachRequestHasOneOutcome(t *testing.T) {
	for want, backend := range map[string]*fake{
		"stop":          says(done(chat.FinishStop)),
		"length cut":    says(call("c", "f"), done(chat.FinishLength)),
		"failed cut":    says(call("c", "f"), errors.New("lost")),
		"cancelled":     says(time.Hour),
		"cancelled cut": says(call("c", "f"), time.Hour),
		"overflow":      {refusal: chat.NewOverflow(2, 1)},
		"refused":       {refusal: chat.Invalidf("tools", "are bad")},
		"unavailable":   {refusal: &chat.Error{Kind: chat.Unavailable}},
		"failed":        {refusal: errors.New("lost")},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := serve(t, backend, server.Options{})
			_ = s.open("POST", completions, strings.NewReader(hello)).Body.Close()
			synctest.Wait()
			var got []string
			for _, line := range s.series() {
				if _, outcome, found := strings.Cut(line, "{m,outcome="); found {
					got = append(got, strings.TrimSuffix(outcome, "} 1"))
				}
			}
			same(t, got, strings.Fields(want))
		})
	}
}

func TestMetricsNeedTheKey(t *testing.T) {
	s := serve(t, says(), server.Options{APIKey: "sesame"})
	same(t, s.send("GET", "/metrics", "").status, 401)
	lines := strings.Fields(s.send("GET", "/metrics", "", "Authorization: Bearer sesame").body)
	same(t, []bool{slices.Contains(lines, "go_goroutines"), slices.Contains(lines, "process_open_fds")}, []bool{true, true})
}
