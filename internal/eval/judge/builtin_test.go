package judge_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/eval/judge"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// example returns a value that meets one of the built-in suite's patterns for arguments.
func example(pattern chat.JSON) chat.JSON {
	var members []chat.Member
	for _, m := range pattern.Members() {
		switch m.Key {
		case "$any":
			return m.Value.Items()[0]
		case "$optional":
			return m.Value
		case "$regex":
			first, _, _ := strings.Cut(m.Value.Text(), "|")
			return chat.NewString(first)
		}
		members = append(members, chat.Member{Key: m.Key, Value: example(m.Value)})
	}
	if pattern.Kind() == chat.Object {
		return chat.NewObject(members...)
	}
	return pattern
}

// Each task is played with its own calls, and answered with the results or else the sum that is wanted.
func TestBuiltinTasksCanBeDone(t *testing.T) {
	all, err := suite.Parse("builtin", suite.Builtin)
	if err != nil || len(all) != 60 {
		t.Fatal(len(all), err)
	}
	worked := map[string]string{"parallel_en_6": "20 items", "parallel_en_7": "$116", "parallel_ko_5": "모두 95개입니다", "single_ko_2": "13만 7,400원"}
	for _, c := range all {
		if got, _ := hear(t, c, trial.Variant{}, replies{say("")}); got.Stage == judge.Passed {
			t.Errorf("%s passes a model that says nothing", c.ID)
		}
		if len(c.Calls) == 0 {
			continue
		}
		var said replies
		for _, expected := range c.Calls {
			arguments := example(expected.Arguments)
			if expected.Name == "cancel_order" {
				arguments = arguments.With("reason", chat.NewString("duplicate"))
			}
			said = append(said, call(expected.Name, arguments.String()))
			if expected.Name == "get_balance" { // It fails once.
				said = append(said, said[0])
			}
		}
		echoed, transcript := hear(t, c, trial.Variant{}, append(slices.Clone(said), say(c.Prompt)))
		if len(c.Answer) > 0 && echoed.Stage != judge.Interpretation {
			t.Errorf("%s, answered with its prompt: got %s (%s)", c.ID, echoed.Stage, echoed.Reason)
		}
		var results strings.Builder
		for _, step := range transcript.Steps[:len(said)] {
			results.WriteString(step.Calls[0].Result)
		}
		answer := cmp.Or(worked[c.ID], results.String())
		if got, _ := hear(t, c, trial.Variant{}, append(said, say(answer))); got.Stage != judge.Passed {
			t.Errorf("%s: got %s (%s) for %s", c.ID, got.Stage, got.Reason, answer)
		}
	}
}
