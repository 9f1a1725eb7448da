package parser

import (
	"strings"
	"testing"

	"tcserve/chat"
)

// checkFree asserts how an unconstrained reply is read. An empty want stands for all of it as text.
func (r *rig) checkFree(t *testing.T, text, want string, cut bool) {
	t.Helper()
	if want == "" {
		want = "text(" + text + ")"
	}
	if got := dump(r.parse(r.tokenizer.Tokenize(text, true), cut, everywhere)); got != want {
		t.Errorf("%q\n got %q\nwant %q", text, got, want)
	}
}

func TestUnconstrainedCallsComeAsWritten(t *testing.T) {
	wrong := []chat.Call{{Name: "set", Arguments: `{"n":"one","b":[1],"s":"5","x":2}`}, {Name: "made.up", Arguments: `{"k":"v"}`}}
	for _, f := range formats {
		t.Run(f.Name(), func(t *testing.T) {
			eachSpelling(t, f.Unconstrained(), frameOf(f), testTools, func(t *testing.T, r *rig) {
				for _, c := range familyCases[f] {
					if !strings.HasPrefix(c[1], "!") && !strings.Contains(c[0], "end=") { // Here any key may follow a quote.
						r.checkFree(t, c[0], c[1], false)
					}
				}
				for _, calls := range [][]chat.Call{wrong[:1], wrong[1:], hardCalls[:1]} {
					r.checkFree(t, f.Write(calls), dumpCalls(calls), false)
					r.checkFree(t, f.Write(calls)+" Done.", dumpCalls(calls)+" text(Done.)", true)
				}
				text := f.Write(wrong[1:])
				for n := range text[:strings.Index(text, "made.up")+len("made.up")+1] {
					if n > 0 {
						r.checkFree(t, text[:n], "", n%2 == 0)
					}
				}
			})
		})
	}
}

func TestUnconstrainedReplies(t *testing.T) {
	const now = `{"name": "now", "arguments": {}}`
	for _, c := range []struct {
		format     *Format
		text, want string
	}{
		{Prompted, "<tool_call>\n[ {\n" + strings.Repeat(" ", 40) + `"name" : "now" , "arguments" :{ } } , ` + now + " ]\n</tool_call>\n", "now{}; now{};"},
		{Prompted, "So:\n<tool_call>[" + now + "</tool_call>", ""},
		{Prompted, "<tool_call>[" + now + `, {"name": "say"]</tool_call>`, ""},
		{Prompted, `<tool_call>[{"name": "say", "arguments": {'text': 'hi'}}]</tool_call>`, ""},
		{Prompted, `<tool_call>[{"name": "say", "arguments": "hi"}]</tool_call>`, ""},
		{hermes, "The <tool_call> tag.", ""},
		{hermes, "<tool_call>" + now + "</tool_call> and <tool_call>" + now + "</tool_call><tool_call>x", "now{}; text(and) now{}; text(<tool_call>x)"},
		{hermes, "<think><tool_call>" + now + "</think>Hi", "think(<tool_call>" + now + ") text(Hi)"},
		{hermes, "<think>Hm", "think(Hm)"},
		{pythonic, "[say(text=hi)]", ""},
		{gemma, "<|tool_call>call:say{text:[1,,]}<tool_call|>", ""},
	} {
		newRig(t, c.format.Unconstrained(), frameOf(c.format), testTools).checkFree(t, c.text, c.want, false)
	}
}
