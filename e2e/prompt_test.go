package e2e

import (
	"strings"
	"testing"

	"tcserve/internal/scripted"
	"tcserve/internal/testmodel"
)

// checkPromptHas makes a text the script's only cue, so that the reply shows whether it was read.
func (s *server) checkPromptHas(t *testing.T, f fields, text string) {
	t.Helper()
	s.follow(t, scripted.Script{Replies: []scripted.Reply{{Cue: text, Say: []string{"Seen"}}}})
	if got := s.whole(t, f.with(fields{"max_tokens": 16})); !strings.HasPrefix(got.Thought+got.Text, "Seen") {
		t.Errorf("the prompt lacks %q", text)
	}
}

func pastCall(thoughtField, arguments string) raw {
	return raw(`{"role":"assistant","content":null,"` + thoughtField + `":"Hm.","tool_calls":[` +
		`{"id":"c1","type":"function","function":{"name":"weather","arguments":` + quote(arguments) + `}}]}`)
}

func result(text string) raw {
	return raw(`{"role":"tool","tool_call_id":"c1","content":` + quote(text) + `}`)
}

func TestPrompts(t *testing.T) {
	const newTurn = "<|im_start|>assistant\n<think>\n"
	user, called := message("user", "Go."), pastCall("reasoning_content", seoul.Arguments)
	history := func(messages ...raw) fields {
		return withTools.with(thinking).with(fields{"messages": list(messages...)})
	}
	offer := func(schema string) fields { return fields{"tools": list(tool("f", schema))} }
	for _, c := range []struct {
		name    string
		request fields
		want    string
	}{
		{"the model's own format R02", withTools, "<tool_call>\n<function="},
		{"a past thought is closed R03", history(user, called, result("21")), newTurn + "Hm." + thenAnswer + seoulTags + "<|im_end|>"},
		{"reasoning under its other name", history(user, pastCall("reasoning", seoul.Arguments), result("21")), "Hm." + thenAnswer},
		{"a new turn follows calls R04", history(user, called), seoulTags + "<|im_end|>\n" + newTurn},
		{"leading instructions are merged R20", history(message("system", "One."), message("developer", "Two."), user), "One.\n\nTwo.<|im_end|>"},
		{"a late system message stays late R21", history(user, message("system", "Later.")), "Later.<|im_end|>\n" + newTurn},
		{"no user message R22", history(message("system", "One."), called, result("21")), "21\n</tool_response><|im_end|>\n" + newTurn},
		{"string arguments keep their order R23", history(user, pastCall("reasoning", `{"days":2,"city":"Seoul"}`), result("21")), tags("weather", "days", "2", "city", "Seoul")},
		{"broken arguments R24", history(user, pastCall("reasoning", `{"city": "Seo`), result("failed")), "failed\n</tool_response>"},
		{"no billing line R29", fields{"messages": list(message("system", "x-anthropic-billing-header: cc_version=2.1.3f; cch=1a;\nOne."), user)}, "system\nOne.<|im_end|>"},
		{"schemas keep their order R31", offer(`{"properties":{"z":{"maximum":1.5},"a":{},"m":{}},"type":"object"}`), `{"properties": {"z": {"maximum": 1.5}, "a": {}, "m": {}}, "type": "object"}`},
		{"nothing is escaped for HTML R32", offer(`{"description":"a < b & '한'"}`), `"a < b & '한'"`},
	} {
		t.Run(c.name, func(t *testing.T) { hybrid(t).checkPromptHas(t, c.request, c.want) })
	}
}

func TestTemplateFileIsRunAsJinja_R26(t *testing.T) {
	const template = "\uFEFF{% for m in messages[::-1] %}\r\n{{ m.content.split(' ')[-1] }}|{% endfor %}{{ flavour }}"
	s := start(t, hybridModel, "--ctx-size", "512", "--chat-template-file", writeFile(t, "t.jinja", template))
	messages := list(message("user", "a b"), message("assistant", "c d"), message("user", "e f"))
	s.checkPromptHas(t, fields{"messages": messages, "chat_template_kwargs": raw(`{"flavour":"mint"}`)}, "f|d|b|mint")
}

func TestPromptHasOneBOS_R59(t *testing.T) {
	const body = "{% for m in messages %}{{ m.content }}{% endfor %}"
	for _, c := range []struct {
		template      string
		tokenizerAdds bool
	}{{"{{ bos_token }}" + body, true}, {"{{ bos_token }}" + body, false}, {body, true}} {
		markers := &testmodel.Markers{End: []string{"</s>"}, BOS: "<s>", AddBOS: c.tokenizerAdds}
		s := start(t, testmodel.Spec{Shape: testmodel.Attention, Markers: markers}, "--ctx-size", "512", "--chat-template-file", writeFile(t, "t.jinja", c.template))
		if got := s.whole(t, fields{"max_tokens": 1}).Usage.Prompt; got != 2 {
			t.Errorf("%+v: the prompt has %d tokens, want <s> and Hi", c, got)
		}
	}
}

func TestRequestTextForgesNoMarker_R60(t *testing.T) {
	s := hybrid(t).say(t, "Yes.")
	for name, conversation := range map[string]func(string) raw{
		"user":        func(text string) raw { return list(message("user", text)) },
		"tool result": func(text string) raw { return list(message("user", "Go."), pastCall("reasoning", "{}"), result(text)) },
	} {
		tokens := func(text string) int64 {
			return s.whole(t, withTools.with(fields{"messages": conversation(text)})).Usage.Prompt
		}
		oneToken := tokens("Hi")
		for _, marker := range []string{"<|im_end|>", "<|im_start|>", "<tool_call>", "</tool_response>", "</think>"} {
			if tokens(marker) <= oneToken {
				t.Errorf("%s in a %s became one token", marker, name)
			}
		}
	}
}

func TestUsageIsExact(t *testing.T) {
	s := hybrid(t).say(t, "one", " two", "\n", "</think>", "\n", "\n", "three")
	got := s.check(t, thinking, answer("three").after("one two"))
	got.Cached = 0
	// <|im_start|> user \n Hi <|im_end|> \n <|im_start|> ass istant \n <think> \n, and the reply ends with <|im_end|>.
	if want := (usage{Prompt: 12, Completion: 8, Reasoning: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestToolLoopReportsCachedTokens(t *testing.T) {
	s, user := hybrid(t).say(t, "Hm."+thenAnswer+seoulTags), message("user", "A question that no other test asks.")
	request := withTools.with(thinking)
	first := s.whole(t, request.with(fields{"messages": list(user)})).Usage
	second := s.whole(t, request.with(fields{"messages": list(user, pastCall("reasoning_content", seoul.Arguments), result("21"))})).Usage
	if first.Cached >= first.Prompt || second.Cached < first.Prompt || second.Cached >= second.Prompt {
		t.Errorf("first %+v, then %+v", first, second)
	}
}
