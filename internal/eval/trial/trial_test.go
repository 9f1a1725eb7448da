package trial

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/agenttest"
	"tcserve/internal/agent/llm"
	"tcserve/internal/eval/suite"
)

var question = suite.Question{
	History: []chat.Message{{Role: chat.User, Text: "Before"}, {Role: chat.Assistant, Text: "Yes"}},
	Prompt:  "Now",
	Tools:   []suite.Tool{{Tool: chat.Tool{Name: "f"}}},
}

func newSender(server *agenttest.Server, v Variant) *Sender {
	return NewSender(llm.New(server.URL, ""), "fake", v.Unguarded(Server{TCServe: true}), Settings{MaxTokens: 9, Timeout: time.Hour})
}

func TestRequests(t *testing.T) {
	for v, want := range map[Variant]string{
		{Mode: Default, Agent: Loop, Format: Native}:   "",
		{Mode: Strict, Agent: Loop}:                    `"strict":true`,
		{Mode: Unconstrained, Agent: Loop}:             `"constrained":false`,
		{Mode: Guarded, Agent: Plan}:                   `"constrained":false "system"`,
		{Mode: Default, Agent: Loop, Format: Prompted}: `"tool_format":"prompted"`,
		{Mode: Default, Agent: Loop, Thinking: Off}:    `"enable_thinking":false`,
		{Mode: Default, Agent: Plan}:                   `"response_format" "system"`,
	} {
		server := agenttest.NewServer(t, agenttest.Say("Hello"))
		Run(t.Context(), question, v, newSender(server, v))
		request := server.Requests()[0].String()
		for field := range strings.FieldsSeq(`"strict":true "constrained":false "tool_format":"prompted" "enable_thinking":false "response_format" "system"`) {
			if strings.Contains(request, field) != strings.Contains(want, field) {
				t.Errorf("%+v is wrong about %s: %s", v, field, request)
			}
		}
		if before, now := strings.Index(request, "Before"), strings.Index(request, "Now"); before < 0 || before > now || !strings.Contains(request, `"temperature":0`) {
			t.Errorf("%+v: got %s", v, request)
		}
	}
}

func TestGuardedSharesItsFirstRequest(t *testing.T) {
	server := agenttest.NewServer(t, agenttest.Call("g", "{}"), agenttest.Call("f", "{}"))
	sender := newSender(server, Variant{Mode: Guarded, Agent: Loop})
	guarded := Run(t.Context(), question, Variant{Mode: Guarded, Agent: Loop}, sender)
	bare := Run(t.Context(), question, Variant{Mode: Unconstrained, Agent: Loop}, sender)
	if len(server.Requests()) != 2 || len(guarded.Steps) != 2 || len(bare.Steps) != 1 || fmt.Sprint(bare.Steps[0]) != fmt.Sprint(guarded.Steps[0]) {
		t.Errorf("%d requests gave %+v and %+v", len(server.Requests()), guarded, bare)
	}
}

func TestALongResultReachesTheModelWhole(t *testing.T) {
	long, v := strings.Repeat("row ", 10_000), Variant{Mode: Default, Agent: Loop}
	q := suite.Question{Prompt: "Now", Task: true, Tools: []suite.Tool{{Tool: chat.Tool{Name: "f"}, Results: []suite.Result{{Text: long}}}}}
	server := agenttest.NewServer(t, agenttest.Call("f", "{}"), agenttest.Say("Done"))
	if Run(t.Context(), q, v, newSender(server, v)); !strings.Contains(server.Requests()[1].String(), long) {
		t.Error("the result was cut")
	}
}

func TestAnEmptyReplyIsNoAnswerInAnyMode(t *testing.T) {
	for _, v := range []Variant{{Mode: Default, Agent: Loop}, {Mode: Guarded, Agent: Loop}} {
		for _, text := range []string{" ", "<think>37</think>", "<think>37"} {
			if Run(t.Context(), question, v, newSender(agenttest.NewServer(t, agenttest.Say(text)), v)).Answered {
				t.Errorf("%+v took %q for one", v, text)
			}
		}
	}
}

func TestVariants(t *testing.T) {
	for want, choices := range map[string]Choices{
		"[{default   loop}] <nil>":                                                 {},
		"[{strict  on loop} {guarded  on loop}] <nil>":                             {Modes: []string{"strict", "guarded", "strict"}, Thinking: []string{"on"}},
		"[{default native  loop} {default prompted  loop} {default   plan}] <nil>": {Formats: []string{"all"}, Agents: []string{"loop", "plan"}},
		`[] --thinking takes on, off or all, not "yes"`:                            {Thinking: []string{"yes"}},
	} {
		if variants, err := choices.Variants(); fmt.Sprint(variants, " ", err) != want {
			t.Errorf("got %v %v, want %s", variants, err, want)
		}
	}
}
