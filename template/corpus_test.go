package template

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/corpus"
)

// eachTemplate runs a test on every template of the corpus.
func eachTemplate(t *testing.T, test func(t *testing.T, template *Template)) {
	t.Helper()
	for _, c := range corpus.Templates(t) {
		t.Run(c.Name, func(t *testing.T) {
			template, err := Load(c.Source, c.BOS, c.EOS)
			if err != nil {
				t.Fatal(err)
			}
			test(t, template)
		})
	}
}

// A storyteller makes up conversations in which every text is a word used once.
type storyteller struct {
	*rand.Rand
	words []string
}

func (s *storyteller) word() string {
	s.words = append(s.words, fmt.Sprintf("Word%dx", len(s.words)))
	return s.words[len(s.words)-1]
}

// step returns one message of any role, or a round of calls with some of its results, shuffled.
func (s *storyteller) step() []chat.Message {
	roles := []chat.Role{chat.System, chat.Developer, chat.User, chat.User, chat.Assistant, chat.ToolResult}
	if n := s.IntN(len(roles) + 3); n < len(roles) {
		return []chat.Message{{Role: roles[n], Text: s.word()}}
	}
	round := []chat.Message{{Role: chat.Assistant, Reasoning: "Hm."}}
	for i := range 1 + s.IntN(3) {
		id := fmt.Sprint("call_", i) // Used again in every round.
		round[0].Calls = append(round[0].Calls, chat.Call{ID: id, Name: "weather", Arguments: `{"city": "` + s.word() + `"}`})
		if s.IntN(8) > 0 {
			round = append(round, chat.Message{Role: chat.ToolResult, CallID: id, Text: s.word()})
		}
	}
	s.Shuffle(len(round)-1, func(i, j int) { round[i+1], round[j+1] = round[j+1], round[i+1] })
	return round
}

func TestAnyConversationRendersInFull(t *testing.T) {
	eachTemplate(t, func(t *testing.T, template *Template) {
		for seed := range uint64(60) {
			s := storyteller{Rand: rand.New(rand.NewPCG(seed, 1))}
			r := chat.Request{Tools: []chat.Tool{weather}[:seed%2]}
			for range 1 + s.IntN(6) {
				r.Messages = append(r.Messages, s.step()...)
			}
			prompt, err := renderRequest(template, &r)
			if err != nil {
				t.Fatalf("%+v: %v", r.Messages, err)
			}
			for _, word := range s.words {
				if n := strings.Count(prompt, word); n != 1 {
					t.Fatalf("%s is there %d times in\n%s\nfrom %+v", word, n, prompt, r.Messages)
				}
			}
		}
	})
}

func TestTextBesideCallsIsKept(t *testing.T) {
	eachTemplate(t, func(t *testing.T, template *Template) {
		talking := calls("1", "2")
		talking.Text, talking.Reasoning = "Let me look.", "Hm."
		prompt := mustRender(t, template, user("Q"), assistant("Sure."), talking, result("1"), result("2"))
		if !shows(prompt, "Sure.", "Let me look.") {
			t.Error(prompt)
		}
	})
}

func TestTextBesideCallsLeavesTheReplyOpen(t *testing.T) {
	eachTemplate(t, func(t *testing.T, template *Template) {
		talking := calls("1")
		talking.Reasoning = "Hm."
		silent := mustRender(t, template, user("Q"), talking, result("1"))
		talking.Text = "Let me look."
		prompt := mustRender(t, template, user("Q"), talking, result("1"))
		if after(prompt, "result 1") != after(silent, "result 1") || shows(prompt, "Hm.") != shows(silent, "Hm.") {
			t.Errorf("got\n%s\nand without the text\n%s", prompt, silent)
		}
	})
}

func TestAnyToolRenders(t *testing.T) {
	tools := []chat.Tool{
		{Name: "bare"},
		{Name: "empty", Parameters: chat.MustParseJSON(`{"type": "object", "properties": []}`)},
		{Name: "nullable", Parameters: chat.MustParseJSON(`{"properties": {"first_key": {"type": ["string", "null"]}}}`)},
		{Name: "odd", Description: "Odd.", Parameters: chat.MustParseJSON(`{"type": "object", "$defs": {"n": {"type": "integer"}},
			"properties": {"second_key": true, "b": {"$ref": "#/$defs/n"}, "c": {"type": "array"}, "d": {"anyOf": [{"const": 1}, {"type": "null"}]},
			"e": {"type": "object", "additionalProperties": false}, "f": {"type": "integer", "enum": [1, 2], "default": 1}}}`)},
	}
	eachTemplate(t, func(t *testing.T, template *Template) {
		for i, key := range []string{"", "", "first_key", "second_key"} {
			prompt, err := renderRequest(template, &chat.Request{Messages: []chat.Message{user("Q")}, Tools: tools[i : i+1]})
			if err != nil || !shows(prompt, tools[i].Name) || !shows(prompt, key) {
				t.Errorf("%s: %v\n%s", tools[i].Name, err, prompt)
			}
		}
	})
}

func TestRemindersLeaveEarlierTextAlone_R30(t *testing.T) {
	eachTemplate(t, func(t *testing.T, template *Template) {
		first, second := calls("1"), calls("2")
		first.Reasoning, second.Reasoning = "First thought.", "Second thought."
		history := []chat.Message{instruction("Be brief."), user("Q"), instruction("Reminder A."), first, result("1"), instruction("Reminder B.")}
		before := mustRender(t, template, history...)
		later := mustRender(t, template, append(history, second, result("2"), instruction("Reminder C."))...)
		kept, _, found := strings.Cut(before, "Reminder B.")
		if !found || !strings.HasPrefix(later, kept) || !shows(later, "Reminder B.", "result 2", "Reminder C.") {
			t.Errorf("\n%s\ndid not grow into\n%s", before, later)
		}
	})
}

func TestEveryEffortRenders_R25(t *testing.T) {
	eachTemplate(t, func(t *testing.T, template *Template) {
		for _, effort := range chat.Efforts {
			if _, err := renderRequest(template, &chat.Request{Messages: []chat.Message{user("Q")}, Thinking: chat.Thinking{Effort: effort}}); err != nil {
				t.Errorf("%s: %v", effort, err)
			}
		}
	})
}
