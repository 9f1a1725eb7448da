package template

import (
	"fmt"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/corpus"
)

// BenchmarkRender fits and renders an agent's history, with 40 tools, on Qwen3.5's template.
func BenchmarkRender(b *testing.B) {
	template, err := Load(corpus.Read(b, "templates/templates/qwen3.5.jinja"), "", "")
	if err != nil {
		b.Fatal(err)
	}
	for _, n := range []int{200, 2000} {
		r := chat.Request{Messages: []chat.Message{instruction(strings.Repeat("Be careful. ", 200)), user("Fix the build.")}}
		for i := range 40 {
			r.Tools = append(r.Tools, chat.Tool{Name: fmt.Sprint("tool_", i), Description: strings.Repeat("It works. ", 40), Parameters: weather.Parameters})
		}
		for len(r.Messages) < n {
			id := fmt.Sprint("call_", len(r.Messages))
			call, answer := calls(id), result(id)
			call.Reasoning, answer.Text = "The next file may tell.", strings.Repeat("a line of output\n", 50)
			r.Messages = append(r.Messages, call, answer)
		}
		b.Run(fmt.Sprint(n, " messages"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := renderRequest(template, &r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
