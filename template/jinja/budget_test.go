package jinja

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"tcserve/chat"
)

// grow is a template that applies a step to ns.v many times, and then prints something.
func grow(start, step string, count int, result string) string {
	return fmt.Sprintf("{%% set ns = namespace(v=%s) %%}{%% for _ in range(%d) %%}{%% set ns.v = %s %%}{%% endfor %%}{{ %s }}", start, count, step, result)
}

func TestRunawayTemplatesFail_R70(t *testing.T) {
	const (
		nesting   = "nests more than"
		recursion = "recurses more than"
		steps     = "too many steps"
		memory    = "too much memory"
		size      = "text longer than"
		digits    = "digits"
	)
	var manyNames strings.Builder
	for i := range maxNames + 1 {
		fmt.Fprintf(&manyNames, "{{ v%d }}", i)
	}
	for _, c := range []struct{ source, want string }{
		{strings.Repeat("a", maxSource+1), "larger than"},
		{manyNames.String(), "variables"},
		{"{{ " + strings.Repeat("(", 9999) + "1" + strings.Repeat(")", 9999) + " }}", nesting},
		{"{{ 1" + strings.Repeat(" + 1", 9999) + " }}", nesting},
		{"{{ 1" + strings.Repeat("|abs", 9999) + " }}", nesting},
		{"{{ a" + strings.Repeat(".a", 9999) + " }}", nesting},
		{"{{ " + strings.Repeat("not ", 9999) + "1 }}", nesting},
		{"{{ " + strings.Repeat("-", 9999) + "1 }}", nesting},
		{strings.Repeat("{% if 1 %}", 9999), nesting},
		{"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", recursion},
		{"{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", recursion},
		{grow("1", "ns", 1, "ns"), recursion},
		{grow("1", "[ns.v]", 9999, "ns.v|tojson"), recursion},
		{grow("1", "[ns.v]", 9999, "ns.v == ns.v[0]"), recursion},
		{grow("1", "(ns.v,)", 9999, "{ns.v: 1}"), recursion},
		{"{{ {(1,) * 999999: 1} }}", recursion},
		{grow("[1]", "ns.v|select", 9999, "ns.v|list"), recursion},
		{"{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", steps},
		{"{% set s = 'a' * 9999999 %}{% for a in range(99999) %}{{ 'b' in s }}{% endfor %}", steps},
		{"{% for a in range(99999) %}{% filter d([" + strings.Repeat("1 or 1 or 1 or 1 or 1,", 999) + "]) %}{% endfilter %}{% endfor %}", steps},
		{grow("[1]", "ns.v + ns.v", 99, "1"), memory},
		{grow("'ab'", "ns.v ~ ns.v", 99, "1"), size},
		{grow("9", "ns.v * ns.v", 99, "1"), digits},
		{"{% set s = 'a' * 999999 %}{% for a in range(999) %}{{ s }}{% endfor %}", size},
		{"{{ 9 ** 9999999999 }}", digits},
		{"{{ '%.9999999999f' % 1 }}", digits},
		{"{{ range(9999999999) }}", "more than 100000"},
		{"{{ [1] * 9999999999 }}", memory},
		{"{{ [1]|batch(9999999999, 0)|list }}", memory},
		{"{{ 'ab' * 9223372036854775807 }}", size},
		{"{{ 'x'|center(100000000000) }}", size},
		{"{{ '%9999999999s' % 1 }}", size},
		{"{{ '{:099999999999999999999,}'.format(1) }}", size},
		{"{{ [1]|tojson(indent=9999999999) }}", size},
		{"{{ ('a' * 99999).replace('a', 'b' * 99999) }}", size},
	} {
		if _, err := outcome(c.source, chat.NewObject()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100s: got %v, want %q", c.source, err, c.want)
		}
	}
}

func TestRenderStopsWithItsContext(t *testing.T) {
	template, err := Compile("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := template.Render(ctx, chat.NewObject(), goldenTime); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Copying the whole variable on each pass would use up the memory budget.
func TestGatheringTakesLinearMemory(t *testing.T) {
	for source, want := range map[string]string{
		grow("''", "ns.v + '<' + 'a' * 98 + '>'", 50000, "ns.v|length"): `"5000000"`,
		grow("[]", "ns.v + [1]", 50000, "ns.v|length"):                  `"50000"`,
	} {
		if got, err := outcome(source, chat.NewObject()); got != want {
			t.Errorf("%s: got %s (%v), want %s", source, got, err, want)
		}
	}
}

// agentHistory is a conversation of four-message rounds: question, call, result, answer.
func agentHistory(messageCount, toolCount, resultSize int) chat.JSON {
	var messages, tools []chat.JSON
	for i := range toolCount {
		tools = append(tools, chat.MustParseJSON(fmt.Sprintf(`{"type": "function", "function": {"name": "tool_%d",
			"description": "Reads part of a file, and returns its lines with their numbers. Paths are absolute.",
			"parameters": {"type": "object", "required": ["path"], "properties": {
				"path": {"type": "string", "description": "Where the file is, such as \"/src/main.go\"."},
				"limit": {"type": "integer", "description": "How many lines to read.", "minimum": 1},
				"mode": {"type": "string", "description": "How to read it.", "enum": ["text", "bytes"]}}}}}`, i)))
	}
	result := chat.NewString(strings.Repeat("line \"한\" of it\n", resultSize/16))
	prose := strings.Repeat("Some words of an ordinary message. ", 8)
	for i := range messageCount / 4 {
		messages = append(messages, chat.MustParseJSON(fmt.Sprintf(`[
			{"role": "user", "content": "%[1]d. %[2]s"},
			{"role": "assistant", "content": "", "reasoning_content": %[2]q, "tool_calls": [{"id": "c%08[1]d", "type": "function",
				"function": {"name": "tool_0", "arguments": {"path": "/src/main.go", "limit": 40}}}]},
			{"role": "tool", "tool_call_id": "c%08[1]d", "name": "tool_0", "content": %[3]s},
			{"role": "assistant", "content": %[2]q}]`, i, prose, result)).Items()...)
	}
	return chat.MustParseJSON(`{"add_generation_prompt": true}`).
		With("messages", chat.NewArray(messages...)).With("tools", chat.NewArray(tools...))
}

func TestLongHistoryFitsTheBudgets(t *testing.T) {
	short, long := agentHistory(4, 1, 16), agentHistory(1000, 500, 20_000)
	for name, m := range loadModels(t) {
		if _, err := m.Render(t.Context(), m.variables(short), goldenTime); err != nil {
			continue // This template wants messages of another shape.
		}
		if _, err := m.Render(t.Context(), m.variables(long), goldenTime); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// The goals: 200 messages in under 3 ms, and 2,000 in under twelve times that.
func BenchmarkRenderQwen35(b *testing.B) {
	m := loadModels(b)["qwen3.5"]
	for _, messages := range []int{200, 2000} {
		variables := m.variables(agentHistory(messages, 40, 1200))
		b.Run(fmt.Sprint(messages, "-messages"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				text, err := m.Render(b.Context(), variables, goldenTime)
				if err != nil {
					b.Fatal(err)
				}
				b.SetBytes(int64(len(text)))
			}
		})
	}
}
