package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestThinkingSwitches(t *testing.T) {
	const say = "Hm." + thenAnswer + "Yes."
	unset := fields{"think": nil}
	play(t, []scene{
		{"by default", unset, say, answer("Yes.").after("Hm.")},
		{"effort high", unset.with(fields{"reasoning_effort": "high"}), say, answer("Yes.").after("Hm.")},
		{"effort none", unset.with(fields{"reasoning_effort": "none"}), "Yes.", answer("Yes.")},
		{"think", fields{"think": false}, "Yes.", answer("Yes.")},
		{"enable_thinking", unset.with(fields{"chat_template_kwargs": raw(`{"enable_thinking":false}`)}), "Yes.", answer("Yes.")},
		{"no budget", unset.with(fields{"thinking_budget_tokens": 0}), "Yes.", answer("Yes.")},
	})
}

// endless is a thought that outlasts every budget below, and never repeats itself.
func endless() string {
	var text strings.Builder
	for i := range 1000 {
		text.WriteString(" " + strconv.Itoa(i))
	}
	return "Count" + text.String() + thenAnswer + "Done."
}

func TestBudgetClosesTheThought_R13(t *testing.T) {
	// closerTokens is the most that a newline and the closing tag add to a budget.
	const closerTokens = 3
	for _, c := range []struct {
		name        string
		server      func(*testing.T) *server
		request     fields
		least, most int64
	}{
		{"llama-server's field", hybrid, fields{"thinking_budget_tokens": 20}, 20, 20 + closerTokens},
		{"vLLM's field", hybrid, fields{"thinking_token_budget": 30, "reasoning_effort": "high"}, 30, 30 + closerTokens},
		{"the flag", small, fields{}, smallBudget, smallBudget + closerTokens},
		{"an effort", hybrid, fields{"reasoning_effort": "minimal", "max_tokens": nil}, 128, 128 + closerTokens},
		{"the default", hybrid, fields{"max_tokens": nil}, 2048, 2048 + closerTokens},
		{"room within max_tokens", hybrid, fields{"thinking_budget_tokens": -1, "max_tokens": 100}, 25, 90},
		{"room within the window", small, fields{"reasoning_effort": "max", "max_tokens": 32000}, smallWindow / 4, smallWindow - 30},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := c.server(t).say(t, endless()).whole(t, thinking.with(c.request))
			if n := got.Usage.Reasoning; n < c.least || n > c.most || got.Text != "Done." || got.Finish != "stop" || !strings.HasPrefix(endless(), got.Thought) {
				t.Errorf("%d tokens of thought, want %d to %d; then %q and %s", n, c.least, c.most, got.Text, got.Finish)
			}
		})
	}
}
