//go:build clients

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/scripted"
)

// jsonCall is a call as Qwen-Agent's own prompt asks for it.
func jsonCall(name string) string {
	return "<tool_call>\n{\"name\": \"" + name + "\", \"arguments\": {\"city\": \"Seoul\"}}\n</tool_call>"
}

func TestClientsInPython(t *testing.T) {
	const prompt, final = "How is Korea today?", "It is a fine day."
	for _, c := range []struct {
		name    string
		command []string
		replies []scripted.Reply
		results []string // What the last request must bring.
		native  bool     // Whether it sends tools.
	}{{
		name: "OpenAI SDK", command: []string{"sdk_loop.py"}, native: true, results: []string{"Sunny in Seoul", "Sunny in Busan"},
		replies: []scripted.Reply{
			{Cue: prompt, Say: []string{seoulTags + "\n" + tags("weather", "city", "Busan")}},
			{Cue: "Sunny", Say: []string{final}},
		},
	}, {
		name: "Qwen-Agent raw", command: []string{"assistant.py", "raw"}, native: true, results: []string{"Sunny in Seoul", "Noon in Seoul"},
		replies: []scripted.Reply{
			thoughtful(prompt, seoulTags), thoughtful("Sunny", tags("clock-now", "city", "Seoul")), thoughtful("Noon", final),
		},
	}, {
		name: "Qwen-Agent prompted", command: []string{"assistant.py", "prompted"}, results: []string{"Sunny in Seoul", "Noon in Seoul"},
		replies: []scripted.Reply{
			thoughtful(prompt, jsonCall("weather")), thoughtful("Sunny", jsonCall("clock-now")), thoughtful("Noon", final),
		},
	}} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			r.follow(t, scripted.Script{Replies: c.replies})
			program, err := filepath.Abs(filepath.Join("clients", c.command[0]))
			must(t, err)
			args := append(append([]string{program}, c.command[1:]...), r.front.URL+"/v1", apiKey, prompt)
			s := r.run(t, patience, "python3", args...)
			s.check(t, final, len(c.replies))

			last, err := chat.ParseJSON(s.posts[len(s.posts)-1].body)
			must(t, err)
			if sent := !last.Get("tools").IsZero(); sent != c.native {
				t.Errorf("tools were sent: %t, want %t", sent, c.native)
			}
			for _, result := range c.results {
				if !strings.Contains(last.String(), result) {
					t.Errorf("the result %q is not in %s", result, last)
				}
			}
			checkOnlyNewTokens(t, s.turns)
		})
	}
}
