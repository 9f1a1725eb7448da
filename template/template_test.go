package template

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"tcserve/chat"
)

var weather = chat.Tool{Name: "weather", Description: "Look outside.", Parameters: chat.MustParseJSON(
	`{"type": "object", "properties": {"city": {"type": "string", "description": "Where."}}, "required": ["city"]}`)}

var testScribe = Scribe{
	Tools: func(tools []chat.Tool) (text string) {
		for _, t := range tools {
			text += "use " + t.Name + t.Parameters.Get("properties").String()
		}
		return text
	},
	Calls: func(calls []chat.Call) (text string) {
		for _, c := range calls {
			text += "do " + c.Name + c.Arguments
		}
		return text
	},
	Result: func(_, result string) string { return "got " + result },
}

func instruction(text string) chat.Message { return chat.Message{Role: chat.System, Text: text} }
func user(text string) chat.Message        { return chat.Message{Role: chat.User, Text: text} }
func assistant(text string) chat.Message   { return chat.Message{Role: chat.Assistant, Text: text} }

func calls(ids ...string) chat.Message {
	m := assistant("")
	for _, id := range ids {
		m.Calls = append(m.Calls, chat.Call{ID: id, Name: "f", Arguments: `{"n":"` + id + `"}`})
	}
	return m
}

func result(id string) chat.Message {
	return chat.Message{Role: chat.ToolResult, CallID: id, Text: "result " + id}
}

func renderRequest(template *Template, r *chat.Request) (string, error) {
	c, err := NewConversation(r)
	if err != nil {
		return "", err
	}
	return template.Render(context.Background(), c, Options{Thinking: template.Wanted(r), Scribe: testScribe})
}

func mustRender(t *testing.T, template *Template, messages ...chat.Message) string {
	t.Helper()
	prompt, err := renderRequest(template, &chat.Request{Messages: messages, Tools: []chat.Tool{weather}})
	if err != nil {
		t.Fatal(err)
	}
	return prompt
}

// toy returns a template that prints everything, after running some rules on each message m.
func toy(t *testing.T, rules string) *Template {
	t.Helper()
	return load(t, `{% for tool in tools or [] %}({{ tool.function.name }}){% endfor %}{% for m in messages %}`+rules+
		`[{{ m.role }}:{{ m.content }}{% for c in m.tool_calls %}<{{ c.id }} {{ c.function.name }} {{ c.function.arguments | tojson }}>{% endfor %}]`+
		`{% endfor %}{% if add_generation_prompt %}[assistant:{% endif %}`)
}

func load(t *testing.T, source string) *Template {
	t.Helper()
	template, err := Load(source, "", "")
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func refuse(condition string) string {
	return `{% if ` + condition + ` %}{{ raise_exception("No.") }}{% endif %}`
}

func skip(condition string) string { return `{% if ` + condition + ` %}{% continue %}{% endif %}` }

func TestFitting(t *testing.T) {
	type history = []chat.Message
	withArguments := func(text string) chat.Message {
		return chat.Message{Role: chat.Assistant, Calls: []chat.Call{{ID: "1", Name: "f", Arguments: text}}}
	}
	lateSystem := `m.role == "system" and not loop.first`
	for _, c := range []struct {
		name, rules string
		messages    history
		want        string
	}{
		{"nothing to fit", "", history{instruction("S"), user("A"), user("B"), instruction("T")}, `[system:S][user:A][user:B][system:T][assistant:`},
		{"instructions merge_R20", "", history{{Role: chat.Developer, Text: "D"}, instruction("S"), user("A")}, "[system:D\n\nS][user:A][assistant:"},
		{"late system refused_R21", refuse(lateSystem), history{user("A"), instruction("T")}, `[user:A][user:T][assistant:`},
		{"late system skipped_R21", skip(lateSystem), history{user("A"), instruction("T")}, `[user:A][user:T][assistant:`},
		{"no system role", skip(`m.role == "system"`), history{instruction("S"), user("A")}, "[user:S\n\nA][assistant:"},
		{
			"no user_R22", refuse(`"user" not in messages | map(attribute="role") | list`), history{instruction("S"), calls("1"), result("1")},
			`[system:S][user:][assistant:<1 f {"n": "1"}>][tool:result 1][assistant:`,
		},
		{
			"alternation", refuse(`m.role != "tool" and loop.previtem and loop.previtem.role == m.role`),
			history{user("A"), user("B"), assistant("C"), assistant("D"), user("E")},
			"[user:A\n\nB][assistant:C\n\nD][user:E][assistant:",
		},
		{"text is continued", "", history{user("A"), assistant("It is ")}, `[user:A][assistant:It is `},
		{"empty reply starts anew", "", history{user("A"), assistant("")}, `[user:A][assistant:`},
		{"nothing but an empty reply", "", history{assistant("")}, `[user:][assistant:`},
		{"calls are closed_R04", "", history{user("A"), calls("1")}, `[user:A][assistant:<1 f {"n": "1"}>][assistant:`},
		{
			"results by id", "", history{calls("1", "2"), result("2"), user("A"), result("1")},
			`[assistant:<1 f {"n": "1"}><2 f {"n": "2"}>][tool:result 1][tool:result 2][user:A][assistant:`,
		},
		{
			"results by order", "", history{calls("", ""), result(""), result("unknown")},
			`[assistant:<call_0 f {"n": ""}><call_1 f {"n": ""}>][tool:result ][tool:result unknown][assistant:`,
		},
		{
			"late result", "", history{calls("1"), assistant("B"), result("1")},
			`[assistant:<1 f {"n": "1"}>][assistant:B][tool:result 1][assistant:`,
		},
		{"key order_R23_R31", "", history{withArguments(`{"b":2.50,"a":1}`)}, `[assistant:<1 f {"b": 2.5, "a": 1}>][assistant:`},
		{"broken arguments_R24", "", history{withArguments(`{"a": "b`)}, `[assistant:<1 f {"raw_arguments": "{\"a\": \"b"}>][assistant:`},
		{"empty arguments_R24", "", history{withArguments(``)}, `[assistant:<1 f {}>][assistant:`},
		{"arguments encoded twice", "", history{withArguments(`"{\"a\":1}"`)}, `[assistant:<1 f {"a": 1}>][assistant:`},
		{
			"nine-character ids_R61", refuse(`m.tool_calls and m.tool_calls[0].id | length != 9`), history{calls("1"), calls("abcDEF123")},
			`[assistant:<6b86b273f f {"n": "1"}>][assistant:<abcDEF123 f {"n": "abcDEF123"}>][assistant:`,
		},
		{
			"one call a message_R62", refuse(`m.tool_calls | length > 1`), history{calls("1", "2"), result("1"), result("2")},
			`[assistant:<1 f {"n": "1"}>][tool:result 1][assistant:<2 f {"n": "2"}>][tool:result 2][assistant:`,
		},
		{
			"text hides calls", `{% if m.content and m.tool_calls %}[assistant:{{ m.content }}]{% continue %}{% endif %}`,
			history{{Role: chat.Assistant, Text: "B", Calls: calls("1").Calls}, result("1")},
			`[assistant:B][assistant:<1 f {"n": "1"}>][tool:result 1][assistant:`,
		},
		{"last calls skipped", skip(`loop.last and m.tool_calls`), history{calls("1")}, `[assistant:<1 f {"n": "1"}>][tool:][assistant:`},
		{
			"calls merged into the next reply", skip(`m.tool_calls and loop.nextitem and loop.nextitem.role == "assistant"`),
			history{calls("1"), assistant("B"), user("C")}, `[assistant:<1 f {"n": "1"}>][tool:][assistant:B][user:C][assistant:`,
		},
		{
			"thought demanded", refuse(`m.role == "assistant" and m.reasoning_content is not string`), history{user("A"), assistant("B"), user("C")},
			`[user:A][assistant:B][user:C][assistant:`,
		},
		{"stray result with no id", refuse(`m.role == "tool" and not m.tool_call_id`), history{user("A"), result("")}, `[user:A][tool:result ][assistant:`},
		{
			"system between users", refuse(`m.role == "system" and loop.previtem and loop.nextitem and loop.previtem.role == loop.nextitem.role`),
			history{user("A"), instruction("T"), user("B")}, `[user:A][user:T][user:B][assistant:`,
		},
		{"no calls", refuse(`m.tool_calls`), history{calls("1"), result("1")}, `[assistant:do f{"n": "1"}][tool:result 1][assistant:`},
		{
			"no results", skip(`m.role == "tool"`), history{calls("1"), result("1")},
			"[assistant:<1 f {\"n\": \"1\"}>][user:got result 1][assistant:",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := mustRender(t, toy(t, c.rules), c.messages...); got != "(weather)"+c.want {
				t.Errorf("got  %q\nwant %q", got, "(weather)"+c.want)
			}
		})
	}
}

func TestOddEndingsOpenAReply(t *testing.T) {
	type history = []chat.Message
	// Only a question or the result of a call opens a reply, with a marker or with none.
	const source = `{% for m in messages %}{% if m.role == "assistant" %}{{ m.content }}` +
		`{% for c in m.tool_calls %}<{{ c.function.name }} {{ c.function.arguments | tojson }}>{% endfor %}.` +
		`{% else %}[{{ m.role }}:{{ m.content }}]{% if (add_generation_prompt or not loop.last) and (m.role == "user" or ` +
		`loop.previtem and (loop.previtem.tool_calls or loop.previtem.role == "tool")) %}MARKER{% endif %}{% endif %}{% endfor %}`
	for _, c := range []struct {
		marker   string
		messages history
		want     string
	}{
		{"Reply:", history{assistant("B"), assistant("C")}, "B\n\nC"},
		{"Reply:", history{assistant("B"), assistant("C"), user("D")}, "B.C.[user:D]Reply:"},
		{"Reply:", history{assistant("B"), result("1")}, "B.[user:got result 1]Reply:"},
		{"Reply:", history{assistant("B"), result("1"), user("D")}, "B.[tool:result 1][user:D]Reply:"},
		{"", history{calls("1")}, `<f {"n": "1"}>.[tool:]`},
		{"", history{calls("1"), user("D")}, `<f {"n": "1"}>.[user:D]`},
	} {
		template := load(t, strings.Replace(source, "MARKER", c.marker, 1))
		got, err := renderRequest(template, &chat.Request{Messages: append(history{user("A")}, c.messages...)})
		if want := "[user:A]" + c.marker + c.want; got != want {
			t.Errorf("got  %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestToolsReachATemplateThatHasNone_R64(t *testing.T) {
	template := load(t, `{% for m in messages %}[{{ m.role }}:{{ m.content }}]{% endfor %}`)
	got := mustRender(t, template, instruction("S"), user("A"), calls("1"), result("1"), calls("2"), result("2"))
	if !shows(got, "[system:S\n\nuse weather", `do f{"n": "1"}][user:`, "result 1", `do f{"n": "2"}][user:`, "result 2") {
		t.Error(got)
	}
}

func TestToolsAndInstructionsBothReachThePrompt(t *testing.T) {
	const list = `{% for t in tools or [] %}({{ t.function.name }}){% endfor %}`
	for _, source := range []string{
		`{% for m in messages %}{% if m.role == "system" %}` + list + `{% endif %}{{ m.content }}{% endfor %}`,
		`{% for m in messages %}{% if m.role == "user" %}` + list + `{% endif %}{{ m.content }}{% endfor %}`,
		list + `{% for m in messages if m.role != "system" or not tools %}{{ m.content }}{% endfor %}`,
	} {
		for _, m := range []chat.Message{instruction("S"), user("A")} {
			if got := mustRender(t, load(t, source), m); !shows(got, "weather") || !shows(got, m.Text) {
				t.Errorf("%s gave %q", source, got)
			}
		}
	}
}

func TestToolsAreListedOnce(t *testing.T) {
	for _, where := range []string{`m.role == "system"`, `m == messages | selectattr("role", "eq", "user") | list | last`} {
		template := load(t, `{% for m in messages %}{% if tools and `+where+` %}{{ tools | tojson }}{% endif %}[{{ m.role }}:{{ m.content }}]{% endfor %}`)
		got := mustRender(t, template, instruction("S"), user("Go on."), assistant("A"), instruction("Reminder."), assistant("B"), user("Go on."))
		if strings.Count(got, weather.Description) != 1 || !shows(got, "Go on.", "Reminder.", "Go on.") {
			t.Errorf("%s gave %q", where, got)
		}
	}
}

func TestContentAsParts(t *testing.T) {
	template := load(t, `{% for m in messages %}[{% for part in m.content %}{{ part.text }}{% endfor %}]{% endfor %}`)
	if got := mustRender(t, template, user("A"), assistant("B"), user("C")); !strings.HasSuffix(got, "[A][B][C]") {
		t.Error(got)
	}
}

func TestSchemaMovesIntoTheDescriptionAsALastResort(t *testing.T) {
	template := load(t, `{% for t in tools or [] %}{{ t.function.name }}: {{ t.function.description }}`+
		refuse(`t.function.parameters.properties.city`)+`{% endfor %}{{ messages[-1].content }}`)
	if got, want := mustRender(t, template, user("Q")), "weather: Look outside.\n\nArguments: "+weather.Parameters.Spaced()+"Q"; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestThinkingControls(t *testing.T) {
	const (
		switched = `{{ "on" if thinking else "off" }}`
		picky    = `{% set e = reasoning_effort | default("xhigh") %}{% if e not in ["low", "medium", "xhigh"] %}{{ raise_exception(e) }}{% endif %}{{ e }}`
		idle     = `{% set e = reasoning_effort | default("none") %}{% if e not in ["none", "high"] %}{{ raise_exception(e) }}{% endif %}{{ e }}`
		echoing  = `{{ reasoning_effort | default("medium") }}`
	)
	for _, c := range []struct {
		name, source, variables string
		thinking                chat.Thinking
		want                    string
	}{
		{"default", switched, `{}`, chat.Thinking{}, "off"},
		{"enabled", switched, `{}`, chat.Thinking{Enabled: new(true)}, "on"},
		{"effort turns on", switched, `{}`, chat.Thinking{Effort: chat.EffortLow}, "on"},
		{"enable_thinking", switched, `{"enable_thinking": true}`, chat.Thinking{}, "on"},
		{"field wins", switched, `{"thinking": true}`, chat.Thinking{Enabled: new(false)}, "off"},
		{"no budget", switched, `{"thinking": true}`, chat.Thinking{Budget: new(0)}, "off"},
		{"high_R25", picky, `{}`, chat.Thinking{Effort: chat.EffortHigh}, "xhigh"},
		{"minimal_R25", picky, `{"reasoning_effort": "minimal"}`, chat.Thinking{}, "low"},
		{"max", echoing, `{}`, chat.Thinking{Effort: chat.EffortMax}, "high"},
		{"on without a switch", idle, `{}`, chat.Thinking{Enabled: new(true)}, "high"},
		{"idle by default", idle, `{}`, chat.Thinking{}, "none"},
		{"off without a switch", echoing, `{}`, chat.Thinking{Enabled: new(false)}, "low"},
	} {
		r := chat.Request{Messages: []chat.Message{user("")}, Thinking: c.thinking, TemplateVariables: chat.MustParseJSON(c.variables)}
		if got, err := renderRequest(load(t, c.source+`{% for m in messages %}{{ m.content }}{% endfor %}`), &r); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	template := toy(t, refuse(`m.content == "bad"`))
	for want, r := range map[string]chat.Request{
		"messages: at least one":     {},
		"conversation: No.":          {Messages: []chat.Message{user("bad")}},
		"chat_template_kwargs.tools": {Messages: []chat.Message{user("A")}, TemplateVariables: chat.MustParseJSON(`{"tools": []}`)},
	} {
		_, err := renderRequest(template, &r)
		if refusal, ok := errors.AsType[*chat.Error](err); !ok || refusal.Kind != chat.Invalid || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUselessTemplateFailsAtLoad(t *testing.T) {
	for source, want := range map[string]string{"Hello": "not in the prompt", "{{ raise_exception('Never.') }}": "Never.", "\n{% if %}": "2"} {
		if _, err := Load(source, "", ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}
