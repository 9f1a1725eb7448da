package testmodel

import (
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/corpus"
	"tcserve/template/jinja"
)

func TestTagTemplateWritesTurnsAsQwenDoes(t *testing.T) {
	qwen := corpus.Read(t, "templates/templates/qwen3.5.jinja")
	const calls = `"tool_calls": [{"function": {"name": "f", "arguments": {"s": "a\nb", "n": 1, "b": true, "l": [1], "o": {"k": null}}}},
		{"function": {"name": "g", "arguments": {}}}]`
	const history = `{"role": "system", "content": "S"}, {"role": "user", "content": " U "},
		{"role": "assistant", "content": "A", "reasoning_content": "R", ` + calls + `},
		{"role": "tool", "content": "1"}, {"role": "tool", "content": "2"},
		{"role": "assistant", "content": null, ` + calls + `}, {"role": "tool", "content": "3"}`
	for _, rest := range []string{
		`]`,
		`], "enable_thinking": false`,
		`], "tools": [{"function": {"name": "f"}}]`,
		`, {"role": "assistant", "content": "A", "reasoning_content": "R"}, {"role": "user", "content": "U"}]`,
	} {
		variables, err := chat.ParseJSON(`{"add_generation_prompt": true, "messages": [` + history + rest + `}`)
		if err != nil {
			t.Fatal(err)
		}
		turns := func(source string) string {
			template, err := jinja.Compile(source)
			if err != nil {
				t.Fatal(err)
			}
			text, err := template.Render(t.Context(), variables, time.Time{})
			if err != nil {
				t.Fatal(err)
			}
			return text[strings.Index(text, "S<|im_end|>"):]
		}
		if got, want := turns(TagTemplate), turns(qwen); got != want {
			t.Errorf("ending in %s:\n got %q\nwant %q", rest, got, want)
		}
	}
}
