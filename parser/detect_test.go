package parser

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/corpus"
	"tcserve/template/jinja"
)

// templateProbe renders messages plainly, trying the shapes that templates need until calls appear.
func templateProbe(t *testing.T, source string) Probe {
	t.Helper()
	template, err := jinja.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return Probe{Source: source, Render: func(messages []chat.Message, tools []chat.Tool) (text string, err error) {
		for _, asStrings := range []bool{false, true} {
			text, err = template.Render(t.Context(), variables(messages, tools, asStrings), time.Time{})
			if err == nil && !strings.Contains(text, "{'zqkeya'") {
				break
			}
		}
		return text, err
	}}
}

func variables(messages []chat.Message, tools []chat.Tool, asStrings bool) chat.JSON {
	text := chat.NewString
	function := func(name, key string, value chat.JSON) chat.JSON {
		f := chat.NewObject().With("name", text(name)).With(key, value)
		if key == "parameters" {
			f = f.With("description", text("d"))
		}
		return chat.NewObject().With("type", text("function")).With("function", f)
	}
	var listed, turns []chat.JSON
	for _, tool := range tools {
		listed = append(listed, function(tool.Name, "parameters", tool.Parameters))
	}
	for _, m := range messages {
		turn := chat.NewObject().With("role", text(string(m.Role))).With("content", text(m.Text))
		if m.Reasoning != "" {
			turn = turn.With("reasoning_content", text(m.Reasoning)).With("thinking", text(m.Reasoning))
		}
		var calls []chat.JSON
		for _, c := range m.Calls {
			arguments := chat.MustParseJSON(c.Arguments)
			if asStrings {
				arguments = text(c.Arguments)
			}
			calls = append(calls, function(c.Name, "arguments", arguments).With("id", text(c.ID)))
			turn = turn.With("tool_calls", chat.NewArray(calls...))
		}
		turns = append(turns, turn)
	}
	return chat.MustParseJSON(`{"bos_token": "<s>", "eos_token": "</s>"}`).With("add_generation_prompt", chat.NewBool(len(messages) == 1)).
		With("messages", chat.NewArray(turns...)).With("tools", chat.NewArray(listed...))
}

// checkPrinted asserts that the calls which a template prints pass the grammar and parse back.
func checkPrinted(t *testing.T, p Probe, f *Format, frame Frame) {
	t.Helper()
	s := p.sample(hardCalls, frame)
	if s.calls == nil {
		return
	}
	for _, endOfTurn := range []string{"<|call|>", "<|tool_response>"} {
		s.text = strings.TrimSuffix(s.text, endOfTurn)
	}
	eachSpelling(t, f, frame, testTools, func(t *testing.T, r *rig) { r.check(t, s.text, dumpCalls(s.calls)) })
}

func TestRealTemplates_R63_R64(t *testing.T) {
	// By the start of a template's file name; the longest wins. Each has a format and a thought's closer.
	want := map[string]string{
		"command-r": "command_r <|END_THINKING|>", "deepseek": "deepseek_v3 </think>",
		"deepseek-v3.1": "deepseek_v31 </think>", "deepseek-v3.2": "deepseek_v32 </think>",
		"devstral": "mistral_args ", "gemma-3": " ", "gemma-4": "gemma4 <channel|>", "glm": "glm45 </think>",
		"gpt-oss": "harmony <|end|><|start|>assistant", "granite-3": "granite </think>", "granite-4": "hermes ",
		"hermes": "hermes ", "kimi": "kimi_k2 ", "lfm2.5": "lfm2 </think>", "lfm2": "lfm2 ",
		"llama-3.1": "llama3_json ", "llama-3": " ", "minimax": "minimax_m2 </think>", "ministral": "mistral_args [/THINK]",
		"mistral-nemo": "mistral_list ", "mistral-small": "mistral_ids ", "nemotron": "qwen3_coder </think>", "phi": " ",
		"qwen2.5": "hermes ", "qwen3-": "hermes ", "qwen3-coder": "qwen3_coder ", "qwen3.": "qwen3_coder </think>",
		"qwen3.jinja": "hermes </think>", "qwq": "hermes </think>", "seed": "seed_oss </seed:think>",
		"smollm3": "hermes </think>", "xlam": "xlam ",
	}
	paths, _ := filepath.Glob(filepath.Join(corpus.Path(t, "templates/templates"), "*.jinja"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p, name := templateProbe(t, string(source)), ""
			frame := DetectFrame(p)
			if f, ok := Detect(p); ok {
				name = f.Name()
				checkPrinted(t, p, f, frame)
			}
			key := filepath.Base(path)
			for key != "" && want[key] == "" {
				key = key[:len(key)-1]
			}
			if got := name + " " + frame.close; got != want[key] {
				t.Errorf("got %q, want %q", got, want[key])
			}
		})
	}
}

// writingProbe is a template that prints calls with write, and thought between <mull> tags.
func writingProbe(write func([]chat.Call) string) Probe {
	return Probe{Render: func(messages []chat.Message, _ []chat.Tool) (string, error) {
		if len(messages) == 1 {
			return messages[0].Text + "<|over|><|bot|>", nil
		}
		m := messages[1]
		return messages[0].Text + "<|over|><|bot|><mull>" + m.Reasoning + "\n</mull>\n" + m.Text + write(m.Calls) + "<|over|>\n", nil
	}}
}

func TestDetectsEachFamily(t *testing.T) {
	for _, f := range slices.DeleteFunc(slices.Clone(formats), func(f *Format) bool { return f == Prompted }) {
		write := f.Write
		if f == harmony {
			write = func(calls []chat.Call) string { return f.Write(calls[:min(1, len(calls))]) }
		}
		if got, _ := Detect(writingProbe(write)); got != f {
			t.Errorf("%s was taken for %+v", f.Name(), got)
		}
	}
}

func TestLearnsNewMarkers(t *testing.T) {
	rename := strings.NewReplacer("tool_call>", "act>", "<|tool_call", "<|act", "TOOL_CALLS", "ACT", "parameter", "input",
		"<function", "<use", "</function", "</use", "arg_", "my_", "ACTION", "DEED", "tool▁", "act▁", `<|"|>`, "<q>",
		"000000000", plainCalls[0].ID, "000000001", plainCalls[1].ID)
	for _, known := range []*Format{hermes, Prompted, qwenTags, seedTags, miniMax, glm, mistralList, mistralIDs, commandR, deepSeekV3, deepSeekV32, kimi, gemma, lfm} {
		t.Run(known.Name(), func(t *testing.T) {
			p := writingProbe(func(calls []chat.Call) string { return rename.Replace(known.Write(calls)) })
			f, ok := Detect(p)
			if !ok || f.Name() != "learned" {
				t.Fatalf("got %+v", f)
			}
			frame := DetectFrame(p)
			if opener, closer := frame.Thought(); opener != "<mull>" || closer != "</mull>" {
				t.Errorf("the thought is between %q and %q", opener, closer)
			}
			checkPrinted(t, p, f, frame)
		})
	}
}

// printing returns a template that prints a reply m with body, and ends its prompt with opening.
func printing(t *testing.T, opening, body string) Probe {
	t.Helper()
	return templateProbe(t, `{{ messages[0].content }}<|over|><|bot|>{% for m in messages[1:] %}`+body+`<|over|>{% else %}`+opening+`{% endfor %}`)
}

// tagged returns a template that prints each call with open, each argument, and closer.
func tagged(t *testing.T, open, argument, closer string) Probe {
	t.Helper()
	fill := strings.NewReplacer("NAME", "{{ c.function.name }}", "KEY", "{{ k }}", "VALUE", "{{ v if v is string else v | tojson }}")
	return printing(t, "", fill.Replace(`{{ m.content }}{% for c in m.tool_calls %}`+open+
		`{% for k, v in c.function.arguments | items %}`+argument+`{% endfor %}`+closer+`{% endfor %}`))
}

func TestLearnsTagsInAnyBrackets(t *testing.T) {
	for _, c := range [][3]string{
		{"<use name=\"NAME\">{{ '\\n' }}", "{{ '  ' }}<arg name=\"KEY\">VALUE</arg>\n", "</use>"},
		{"<use><name>NAME</name><args>", "<arg><key>KEY</key><value>VALUE</value></arg>", "</args></use>"},
		{"⟦use NAME⟧", "⟦arg KEY⟧VALUE⟦/arg⟧", "⟦/use⟧"},
		{"~~~[use=NAME]", "[arg=KEY]VALUE[/arg]", "[/use]~~~"},
		{"<use NAME>", "<arg KEY>{{ '<![CDATA[' ~ v ~ ']]>' if v is string and '<' in v else v }}</arg>", "</use>"},
	} {
		t.Run(c[1], func(t *testing.T) {
			p := tagged(t, c[0], c[1], c[2])
			f, ok := Detect(p)
			if !ok {
				t.Fatal("not detected")
			}
			checkPrinted(t, p, f, Frame{})
			newRig(t, f, Frame{}, walkTools).check(t, f.Write(walkCalls[1:]), dumpCalls(walkCalls[1:]))
		})
	}
}

func TestCDATAHoldsTheValueToItsSchema(t *testing.T) {
	f, _ := Detect(tagged(t, "<use NAME>", "<arg KEY>VALUE</arg>", "</use>{# <![CDATA[ #}"))
	r := newRig(t, f, Frame{}, [][2]string{{"f", `{"properties": {"s": {"type": "string", "minLength": 2}}}`}})
	r.check(t, "<use f><arg s><![CDATA[</arg></use>]]]></arg></use>", `f{"s":"</arg></use>]"};`)
	r.check(t, "<use f><arg s><![CDATA[]]></arg></use>", "!></arg></use>$")
}

func TestLearnsMarkupAroundThoughtAndAnswer(t *testing.T) {
	const thought, answer = `{{ m.reasoning_content }}`, `{{ m.content }}`
	ifThought := func(open, closer string) string {
		return `{% if m.reasoning_content %}` + open + thought + closer + `{% endif %}`
	}
	for _, c := range []struct{ opening, body, reply, want string }{
		{"<think>", answer, "a</think>b", "think(a) text(b)"},
		{"<mull>", `{{ m.content.split("</mull>")[-1] }}`, "a</mull>b", "think(a) text(b)"},
		{"<on>", "<on>" + thought + "<off>" + answer, "a<off>b", "think(a) text(b)"},
		{"<on><off>", "<on>" + thought + "<off>" + answer, "b", "text(b)"},
		{"", ifThought("◁think▷", "◁/think▷") + answer, "◁think▷a◁/think▷b", "think(a) text(b)"},
		{"", ifThought("<think>", "</think>") + "<say>" + answer + "</say>", "<think>a</think><say>b</say>", "think(a) text(b)"},
		{"", ifThought("<|mull|>", "<|over|><|bot|>") + "<|say|>" + answer, "<|mull|>a<|over|><|bot|><|say|>b", "think(a) text(b)"},
		{"", "all\n" + answer, "all\nb", "text(b)"},
		{"", "all\n" + answer, "allow", "text(allow)"},
	} {
		p := printing(t, c.opening, c.body)
		frame := DetectFrame(p)
		eachSpelling(t, Prompted, frame, nil, func(t *testing.T, r *rig) {
			r.Start, _ = frame.Start(p.afterQuestion(), "")
			r.check(t, c.reply, c.want)
		})
	}
}

func TestUnknownShapeIsNotDetected(t *testing.T) {
	f, ok := Detect(writingProbe(func(calls []chat.Call) (text string) {
		for _, c := range calls {
			text += "- " + c.Name + " " + strings.Trim(c.Arguments, "{}") + "\n"
		}
		return text
	}))
	if ok {
		t.Errorf("got %s", f.Name())
	}
}

func TestAMarkerThatEndsAnswersOpensNoCall(t *testing.T) {
	for opener, want := range map[string]bool{"<|over|><|caller|>": false, "<|caller|>": true} {
		p := printing(t, "", `{{ m.content }}{% for c in m.tool_calls %}`+opener+`{{ c.function.name }} {{ c.function.arguments | tojson }}{% endfor %}`)
		if _, ok := Detect(p); ok != want {
			t.Errorf("calls that open with %s: learned is %t", opener, ok)
		}
	}
}

func TestNamed(t *testing.T) {
	for _, f := range formats {
		if got, _ := Named(f.Name()); got != f || !slices.Contains(Names(), f.Name()) {
			t.Errorf("%s does not name its own format", f.Name())
		}
	}
	for name, want := range map[string]*Format{"hermes": hermes, "qwen3_xml": qwenTags, "openai": harmony, "mistral": mistralArgs, "qwen": nil} {
		if got, _ := Named(name); got != want {
			t.Errorf("%s names %+v", name, got)
		}
	}
}

func TestLearnedLastMarkerMayEndTheTurn(t *testing.T) {
	call := `<|act|>now<|with|>{}`
	f, ok := Detect(writingProbe(func(calls []chat.Call) string {
		if len(calls) == 0 {
			return ""
		}
		return "<|act|>" + calls[0].Name + "<|with|>" + calls[0].Arguments + "<|go|>"
	}))
	if !ok {
		t.Fatal("not detected")
	}
	r := newRig(t, f, Frame{}, testTools)
	r.check(t, call, "now{};")
	r.check(t, call+"<|go|>", "now{};")
}
