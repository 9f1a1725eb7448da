package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/server"
)

// BenchmarkAdapters serves an agent's request of just over 100 KB, with 40 tools and 100 steps,
// from a backend that takes no time; then ten times that request; then long replies.
func BenchmarkAdapters(b *testing.B) {
	var properties []string
	for i := range 10 {
		properties = append(properties, fmt.Sprintf(`'p%d':{'type':'string','description':'What it is for.'}`, i))
	}
	fill := strings.NewReplacer("SCHEMA", `{'type':'object','properties':{`+strings.Join(properties, ",")+`}}`, "RESULT", `'`+strings.Repeat(`a line\n`, 85)+`'`, "'", `"`)
	for _, c := range []struct{ name, path, body, tool, step string }{
		{"chat", completions, `{'stream':true,'tools':[%s],'messages':[%s]}`, `{'function':{'name':'f#','parameters':SCHEMA}}`,
			`{'role':'assistant','tool_calls':[{'id':'c#','function':{'name':'f','arguments':'{}'}}]},{'role':'tool','tool_call_id':'c#','content':RESULT}`},
		{"responses", responsesPath, `{'stream':true,'tools':[%s],'input':[%s]}`, `{'type':'function','name':'f#','parameters':SCHEMA}`,
			`{'type':'function_call','call_id':'c#','name':'f','arguments':'{}'},{'type':'function_call_output','call_id':'c#','output':RESULT}`},
		{"messages", messagesPath, `{'stream':true,'tools':[%s],'messages':[%s]}`, `{'name':'f#','input_schema':SCHEMA}`,
			`{'role':'assistant','content':[{'type':'tool_use','id':'c#','name':'f','input':{}}]},{'role':'user','content':[{'type':'tool_result','tool_use_id':'c#','content':RESULT}]}`},
		{"gemini", "/v1beta/models/any:streamGenerateContent?alt=sse", `{'tools':[{'functionDeclarations':[%s]}],'contents':[%s]}`, `{'name':'f#','parameters':SCHEMA}`,
			`{'role':'model','parts':[{'functionCall':{'name':'f','args':{}}}]},{'parts':[{'functionResponse':{'name':'f','response':{'output':RESULT}}}]}`},
		{"ollama", ollamaPath, `{'tools':[%s],'messages':[%s]}`, `{'function':{'name':'f#','parameters':SCHEMA}}`,
			`{'role':'assistant','tool_calls':[{'function':{'name':'f','arguments':{}}}]},{'role':'tool','tool_name':'f','content':RESULT}`},
	} {
		for _, scale := range []int{1, 10} {
			body := func(tools, steps int) string {
				return doubleQuoted(fill.Replace(fmt.Sprintf(c.body, numbered(c.tool, tools), numbered(c.step, steps))))
			}
			long := append(slices.Repeat([]any{text(" word")}, 1000*scale), done(chat.FinishStop))
			b.Run(fmt.Sprintf("%s/request/x%d", c.name, scale), serving(says(lookingUp...), c.path, body(40*scale, 100*scale)))
			b.Run(fmt.Sprintf("%s/tokens/%d", c.name, 1000*scale), serving(says(long...), c.path, body(1, 1)))
		}
	}
}

func serving(backend chat.Backend, path, body string) func(*testing.B) {
	return func(b *testing.B) {
		handler, sent := server.New(backend, server.Options{}), []byte(body)
		for b.Loop() {
			if got := post(handler, path, sent); got.Code != 200 {
				b.Fatal(got.Body)
			}
		}
		b.ReportMetric(float64(len(body))/1000, "KB")
	}
}

func numbered(item string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}
