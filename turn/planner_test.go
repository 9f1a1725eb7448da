package turn

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

// thinker is a small template with the habits that matter: it lists tools first, opens the
// thought itself, drops thoughts before the newest question, and searches content for tags.
const thinker = `
{%- set ns = namespace(question=0) -%}
{%- for m in messages if not (m.role == "user" and m.content.startswith("<tool_response>")) -%}
  {%- if m.role == "user" %}{% set ns.question = messages.index(m) %}{% endif -%}
{%- endfor -%}
{%- if tools %}{{ "<|start|>tools\n" }}{% for t in tools %}{{ t | tojson ~ "\n" }}{% endfor %}{{ "<|end|>\n" }}{% endif -%}
{%- for m in messages -%}
  {{- "<|start|>" ~ m.role ~ "\n" -}}
  {%- if m.role == "assistant" and loop.index0 > ns.question %}{{ "<think>\n" ~ m.reasoning_content ~ "\n</think>\n\n" }}{% endif -%}
  {{- m.content | trim ~ m.name if m.role == "user" else m.content | trim -}}
  {%- for c in m.tool_calls -%}
    {{- '<tool_call>\n{"name": "' ~ c.function.name ~ '", "arguments": ' ~ c.function.arguments | tojson ~ '}\n</tool_call>' -}}
  {%- endfor -%}
  {{- "<|end|>\n" -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
  {{- "<|start|>assistant\n<think>\n" ~ ("\n</think>\n\n" if enable_thinking is false else "") -}}
{%- endif -%}`

// plainChat knows nothing of tools or thought.
const plainChat = `{% for m in messages %}{{ "<|start|>" ~ m.role ~ "\n" ~ m.content ~ "<|end|>\n" }}{% endfor %}` +
	`{% if add_generation_prompt %}{{ "<|start|>assistant\n" }}{% endif %}`

var words = vocabtest.New(vocabtest.Pieces{
	Text:    []string{"\n\n", "\n{", "\nHello", "user", "assistant", "system", "the", `{"`, `"}`},
	Tags:    []string{"<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<table>"},
	Control: []string{"<|start|>", "<s>"},
	End:     []string{"<|end|>"},
})

var weather = chat.Tool{Name: "weather", Description: "Look outside.", Parameters: chat.MustParseJSON(
	`{"type": "object", "properties": {"city": {"type": "string", "description": "Where."}}, "required": ["city"]}`)}

func config(source string) Config {
	return Config{Template: source, Vocab: words.Vocab, Tokenizer: words, BOS: "<s>", Window: 8192, ReasoningBudget: 300}
}

func newPlanner(t testing.TB, c Config) *Planner {
	t.Helper()
	p, err := NewPlanner(c)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func prepare(t testing.TB, p *Planner, r chat.Request) *Turn {
	t.Helper()
	turn, err := p.Prepare(t.Context(), &r)
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

func ask(messages ...chat.Message) chat.Request {
	return chat.Request{Messages: messages, Tools: []chat.Tool{weather}}
}

func system(text string) chat.Message    { return chat.Message{Role: chat.System, Text: text} }
func user(text string) chat.Message      { return chat.Message{Role: chat.User, Text: text} }
func assistant(text string) chat.Message { return chat.Message{Role: chat.Assistant, Text: text} }
func result(text string) chat.Message    { return chat.Message{Role: chat.ToolResult, Text: text} }

func call(text, arguments string) chat.Message {
	return chat.Message{Role: chat.Assistant, Text: text, Calls: []chat.Call{{ID: "1", Name: "weather", Arguments: arguments}}}
}

func spell(v *vocab.Vocab, tokens []vocab.Token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(v.Piece(t))
	}
	return text.String()
}

func TestRefusalsNameTheField(t *testing.T) {
	p := newPlanner(t, config(thinker))
	dangling := chat.MustParseJSON(`{"type": "object", "properties": {"a": {"$ref": "#/nowhere"}}}`)
	for _, c := range []struct {
		field, says string
		request     chat.Request
	}{
		{"tools[1].function.name", "weather", chat.Request{Tools: []chat.Tool{weather, weather}}},
		{"tools[0].function.name", "empty", chat.Request{Tools: []chat.Tool{{}}}},
		{"tools[0].function.parameters", `"f": #/properties/a`, chat.Request{Tools: []chat.Tool{{Name: "f", Parameters: dangling, Strict: true}}}},
		{"tools[0].format", `"f"`, chat.Request{Tools: []chat.Tool{{Name: "f", Input: &chat.InputGrammar{Source: "start: ("}}}}},
		{"tools", "limit is 4096", chat.Request{Tools: slices.Repeat([]chat.Tool{{Unlisted: true}}, maxTools+1)}},
		{"tool_choice", "other", chat.Request{Tools: []chat.Tool{weather}, ToolChoice: chat.ToolChoice{Names: []string{"other"}}}},
		{"tool_choice", "no tools", chat.Request{ToolChoice: chat.ToolChoice{Mode: chat.ToolsRequired}}},
		{"response_format", "#/properties/a", chat.Request{Answer: chat.Answer{Schema: dangling, Strict: true}}},
		{"grammar", "line 2", chat.Request{Answer: chat.Answer{Grammar: "root ::= a\na ::= )"}}},
		{"logit_bias", "9999", chat.Request{Sampling: chat.Sampling{LogitBias: map[int32]float64{1: 1, 9999: 1}}}},
		{"prompt", "-1", chat.Request{Raw: &chat.RawPrompt{Tokens: []int32{1, -1}}}},
		{"prompt", "empty", chat.Request{Raw: &chat.RawPrompt{}}},
	} {
		c.request.Messages = []chat.Message{user("Hi")}
		_, err := p.Prepare(t.Context(), &c.request)
		if e, ok := errors.AsType[*chat.Error](err); !ok || e.Kind != chat.Invalid || e.Field != c.field || !strings.Contains(e.Message, c.says) {
			t.Errorf("got %v, want %s to be blamed for %q", err, c.field, c.says)
		}
	}
}

func TestLooseSchemaNeverSinksARequest(t *testing.T) {
	p := newPlanner(t, config(thinker))
	for _, doc := range []string{`5`, `false`, `{"type": "string"}`, `{"properties": {"a": {"$ref": "#/nowhere"}, "b": {"pattern": "("}}}`} {
		r := ask(user("Hi"))
		r.Tools, r.ToolChoice.Mode = []chat.Tool{{Name: "f", Parameters: chat.MustParseJSON(doc)}}, chat.ToolsRequired
		if _, err := p.Prepare(t.Context(), &r); err != nil {
			t.Errorf("%s: %v", doc, err)
		}
	}
}

func TestOverflowIsRefusedAndMaxTokensClamped_R57(t *testing.T) {
	c, r := config(plainChat), chat.Request{Messages: []chat.Message{user("Hi")}, MaxTokens: 32000}
	length := len(prepare(t, newPlanner(t, c), r).Prompt)
	c.Window = length + 1
	if got := prepare(t, newPlanner(t, c), r).MaxTokens; got != 1 {
		t.Errorf("MaxTokens is %d, want 1", got)
	}
	c.Window = length
	if _, err := newPlanner(t, c).Prepare(t.Context(), &r); err == nil || err.Error() != chat.NewOverflow(length, length-1).Error() {
		t.Errorf("got %v, want an overflow", err)
	}
}

func TestBOSComesOnce_R59(t *testing.T) {
	bos, _ := words.Marker("<s>")
	for _, c := range []struct {
		written string
		added   bool
		want    int
	}{{"", false, 0}, {"", true, 1}, {"{{ bos_token }}", false, 1}, {"{{ bos_token }}", true, 1}} {
		config := config(c.written + plainChat)
		config.AddBOS = c.added
		prompt := prepare(t, newPlanner(t, config), ask(user("Hi"))).Prompt
		if got := slices.IndexFunc(prompt, func(t vocab.Token) bool { return t != bos }); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestThinking(t *testing.T) {
	const open, closed = "assistant\n<think>\n", "</think>\n\n"
	always := strings.Replace(thinker, "enable_thinking is false", "false", 1)
	for _, c := range []struct {
		name, source string
		request      chat.Request
		budget       int
		ending       string
	}{
		{"default", thinker, chat.Request{}, 300, open},
		{"effort", thinker, chat.Request{Thinking: chat.Thinking{Effort: chat.EffortLow}}, 512, open},
		{"budget over effort", thinker, chat.Request{Thinking: chat.Thinking{Effort: chat.EffortLow, Budget: new(7)}}, 7, open},
		{"half is left_R13", thinker, chat.Request{MaxTokens: 100}, 50, open},
		{"no room for both", thinker, chat.Request{MaxTokens: 6}, 0, open},
		{"room is left_R13", thinker, chat.Request{MaxTokens: 5000, Thinking: chat.Thinking{Effort: chat.EffortMax}}, 5000 - answerRoom, open},
		{"off_R45", thinker, chat.Request{Thinking: chat.Thinking{Effort: chat.EffortNone}}, 0, closed},
		{"off without a switch", always, chat.Request{Thinking: chat.Thinking{Enabled: new(false)}}, 0, closed},
	} {
		c.request.Messages = []chat.Message{user("Hi")}
		turn := prepare(t, newPlanner(t, config(c.source)), c.request)
		text, thinks := spell(words.Vocab, turn.Prompt), turn.NewReader().Phase() == Thinking
		if turn.ThoughtBudget != c.budget || !strings.HasSuffix(text, c.ending) || thinks != (c.ending == open) {
			t.Errorf("%s: budget %d, thinking %v, prompt %q", c.name, turn.ThoughtBudget, thinks, text)
		}
	}
}

func TestThoughtsInAssistantText(t *testing.T) {
	p := newPlanner(t, config(thinker))
	for want, messages := range map[string][]chat.Message{
		"<think>\nI should look\n</think>\n\n<tool_call>": {call("<think>\nI should look", "{}"), result("Rain")},
		"assistant\nIt is four.<|end|>":                   {assistant("<think>It is four."), user("Why?")},
		"assistant\nUse a <think> tag.<|end|>":            {assistant("Use a <think> tag."), user("Why?")},
		"assistant\n<think>So far":                        {assistant("<think>So far")},
	} {
		turn := prepare(t, p, ask(append([]chat.Message{user("Hi")}, messages...)...))
		if !strings.Contains(turn.text, want) || count(turn.Prompt, "<think>") != count(turn.Prompt, "</think>")+1 {
			t.Errorf("got %q, want %q and only the newest thought open", turn.text, want)
		}
	}
}

func TestToolTemplateServesRequestsWithTools(t *testing.T) {
	c := config(plainChat)
	c.ToolTemplate = thinker
	p := newPlanner(t, c)
	with, without := prepare(t, p, ask(user("Hi"))), prepare(t, p, chat.Request{Messages: []chat.Message{user("Hi")}})
	if !strings.HasPrefix(with.text, "<|start|>tools") || !strings.HasSuffix(without.text, "assistant\n") {
		t.Errorf("got %q and %q", with.text, without.text)
	}
}

func TestCallFormats(t *testing.T) {
	for _, c := range []struct {
		source, override  string
		asked, wantNative bool
	}{{thinker, "", false, true}, {thinker, "", true, false}, {plainChat, "", false, false}, {plainChat, "hermes", false, true}} {
		config, r := config(c.source), ask(user("Hi"), call("", `{"city": "Seoul"}`), result("Rain"))
		config.CallFormat, r.PromptTools = c.override, c.asked
		text := prepare(t, newPlanner(t, config), r).text
		if strings.Contains(text, "<tool_call>\n{") != c.wantNative || !containsAll(text, weather.Description, "Seoul", "Rain") {
			t.Errorf("override %q, asked %v: %s", c.override, c.asked, text)
		}
	}
	if _, err := NewPlanner(Config{Template: thinker, CallFormat: "morse"}); err == nil || !strings.Contains(err.Error(), "hermes") {
		t.Errorf("got %v, want the known names", err)
	}
}

func TestSharedFormatNameKeepsTheDetectedLayout(t *testing.T) {
	c := config(`{% for m in messages %}{{ m.content }}{% for c in m.tool_calls or [] %}` +
		`[TOOL_CALLS]{{ c.function.name }}[CALL_ID]{{ c.id }}[ARGS]{{ c.function.arguments | tojson }}{% endfor %}</s>{% endfor %}`)
	c.CallFormat = "mistral"
	if got := newPlanner(t, c).Describe().Format; got != "mistral_ids" {
		t.Errorf("got %s", got)
	}
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func TestCacheKeepsTheNewestWithinItsSize(t *testing.T) {
	cache, missed := newRecent[rune, bool](5000), ""
	for _, key := range "abacab" {
		if _, found := cache.find(key); !found {
			missed += string(key)
			cache.keep(key, true, 2000)
		}
	}
	if missed != "abcb" || cache.size > cache.capacity {
		t.Errorf("missed %s, with %d bytes", missed, cache.size)
	}
}

func TestCostlySchemasFillTheCacheAndTheRequestSooner(t *testing.T) {
	p, r := newPlanner(t, config(plainChat)), ask(user("Hi"))
	for name := range strings.SplitSeq("abcdefgh", "") {
		_, _ = p.compileOnce(schemaKey{name: name}, func() (compiled, error) { return compiled{steps: schemaCacheBytes / 3 / grammar.StepBytes}, nil })
	}
	if kept := p.schemas.entries.Len(); kept != 2 {
		t.Errorf("%d are kept", kept)
	}
	// Comparing the two lists in pairs would take more than a schema's budget.
	words := make([]string, 9000)
	for i := range words {
		words[i] = strconv.Quote(strconv.Itoa(i))
	}
	list := `{"enum": [` + strings.Join(words, ",") + `]}`
	costly := chat.MustParseJSON(`{"properties": {"a": {"oneOf": [` + list + `, ` + list + `]}}}`)
	r.Tools = nil
	for name := range strings.SplitSeq("abcde", "") {
		r.Tools = append(r.Tools, chat.Tool{Name: name, Parameters: costly, Strict: true, Unlisted: true})
	}
	if _, err := p.Prepare(t.Context(), &r); err == nil || !strings.Contains(err.Error(), "over 16000000 steps") {
		t.Errorf("got %v", err)
	}
}

func TestPrepareStopsWhenItsClientLeaves(t *testing.T) {
	slow := `{% if messages | length > 9 %}{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}{% endif %}`
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := ask(slices.Repeat([]chat.Message{user("Hi")}, 10)...)
	if _, err := newPlanner(t, config(slow+thinker)).Prepare(ctx, &r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
