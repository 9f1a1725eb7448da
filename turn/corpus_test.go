package turn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/corpus"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

// markerShapes matches what model families make into special tokens.
var markerShapes = regexp.MustCompile(`<[|｜][^<>\s'~]+[|｜]>|<\|\w+>|<\w+\|>|\[/?[A-Z_]{4,}\]|</?(seed:)?(think|tool_call|tool_response)>|<(start|end)_of_turn>|\]~b\]`)

// corpusPlanner returns a planner whose vocabulary has a template's markers.
func corpusPlanner(t *testing.T, c corpus.Template) (*Planner, []string) {
	t.Helper()
	markers := append(markerShapes.FindAllString(c.Source, -1), c.BOS)
	slices.Sort(markers)
	markers = slices.DeleteFunc(slices.Compact(markers), func(m string) bool { return m == "" || m == c.EOS })
	pieces := vocabtest.Pieces{Text: []string{"\n\n", "}\n"}, End: []string{c.EOS}}
	for _, m := range markers {
		if strings.ContainsAny(m, "|[") {
			pieces.Control = append(pieces.Control, m)
		} else {
			pieces.Tags = append(pieces.Tags, m)
		}
	}
	tokenizer := vocabtest.New(pieces)
	config := Config{Template: c.Source, Vocab: tokenizer.Vocab, Tokenizer: tokenizer, BOS: c.BOS, EOS: c.EOS, Window: 1 << 16, ReasoningBudget: 100}
	return newPlanner(t, config), append(markers, c.EOS)
}

func twoRounds() (r chat.Request, texts []string) {
	clock := chat.Tool{Name: "clock", Description: "Tell the time.", Parameters: weather.Parameters}
	r = chat.Request{Messages: []chat.Message{system("Be brief.")}, Tools: []chat.Tool{weather, clock}}
	texts = []string{"Be brief.", weather.Description, clock.Description}
	for round := range 2 {
		messages := []chat.Message{user("Compare them."), {Role: chat.Assistant, Reasoning: "Both at once."}}
		for i, tool := range r.Tools {
			id, city, answer := fmt.Sprint("call_", round, i), fmt.Sprint("서울", round, i), fmt.Sprint("Result ", round, i)
			messages[1].Calls = append(messages[1].Calls, chat.Call{ID: id, Name: tool.Name, Arguments: `{"city": "` + city + `"}`})
			messages = slices.Insert(messages, 2, chat.Message{Role: chat.ToolResult, CallID: id, Text: answer})
			texts = append(texts, city, answer)
		}
		r.Messages = append(r.Messages, messages...)
	}
	return r, texts
}

func TestRealTemplates(t *testing.T) {
	for _, c := range corpus.Templates(t) {
		p, markers := corpusPlanner(t, c)
		t.Run(c.Name+"/format_R02_R63", func(t *testing.T) {
			if got := p.Describe().Format; !slices.Contains(strings.Fields(templatesByFormat[got]), c.Name) {
				t.Errorf("detected %s", got)
			}
		})
		t.Run(c.Name+"/two rounds_R61_R62_R64", func(t *testing.T) {
			r, texts := twoRounds()
			for _, r.PromptTools = range []bool{false, true} {
				if text := prepare(t, p, r).text; !containsAll(text, texts...) {
					t.Error(text)
				}
			}
		})
		t.Run(c.Name+"/text stays text_R60", func(t *testing.T) {
			checkMarkers(t, p, everywhere(strings.Join(markers, "")), everywhere("x"))
		})
		t.Run(c.Name+"/boundaries", func(t *testing.T) { checkBoundaries(t, p) })
	}
}

var templatesByFormat = map[string]string{
	"command_r":    "command-r7b-tool-use",
	"deepseek_v3":  "deepseek-r1-distill deepseek-v3",
	"deepseek_v31": "deepseek-v3.1",
	"deepseek_v32": "deepseek-v3.2",
	"gemma4":       "gemma-4-31b gemma-4-31b-early",
	"glm45":        "glm-4.5 glm-4.6 glm-4.7-flash",
	"granite":      "granite-3.3",
	"harmony":      "gpt-oss",
	"hermes":       "granite-4.0 hermes-3-tool-use qwen2.5 qwen3 qwen3-instruct-2507 qwen3-vl qwq smollm3",
	"kimi_k2":      "kimi-k2 kimi-k2-instruct",
	"lfm2":         "lfm2 lfm2.5",
	"llama3_json":  "llama-3.1",
	"minimax_m2":   "minimax-m2",
	"mistral_args": "devstral-small-2507-unsloth ministral-3-reasoning",
	"mistral_ids":  "mistral-small-3.2",
	"mistral_list": "mistral-nemo",
	"prompted":     "gemma-3 llama-3 phi-3.5 phi-4-mini",
	"qwen3_coder":  "nemotron-3-nano nemotron-3-super qwen3-coder qwen3.5 qwen3.5-small qwen3.6 qwen3.6-unsloth qwen3.8",
	"seed_oss":     "seed-oss",
	"xlam":         "xlam-qwen",
}

// BenchmarkPrepare is all that a request costs before it runs, less the tokenizer.
func BenchmarkPrepare(b *testing.B) {
	c := config(corpus.Read(b, "templates/templates/qwen3.5.jinja"))
	c.Tokenizer, c.Window = bytewise{}, 1<<20
	p, r := newPlanner(b, c), chat.Request{Messages: []chat.Message{user("Fix the build.")}}
	for i := range 40 {
		r.Tools = append(r.Tools, chat.Tool{Name: fmt.Sprint("tool_", i), Description: strings.Repeat("It works. ", 40), Parameters: weather.Parameters})
	}
	for range 100 {
		r.Messages = append(r.Messages, call("", `{"city": "Seoul"}`), result(strings.Repeat("a line of output\n", 50)))
	}
	for b.Loop() {
		prepare(b, p, r)
	}
}

type bytewise struct{}

func (bytewise) Tokenize(text string, _ bool) []vocab.Token {
	tokens := make([]vocab.Token, len(text))
	for i := range len(text) {
		tokens[i] = vocab.Token(text[i])
	}
	return tokens
}
