package gate

import (
	"context"
	"strings"
	"testing"

	"tcserve/internal/agent/tool"
)

func TestAlwaysCoversExactlyOneThing(t *testing.T) {
	var answer Answer
	g := New(nil, func(context.Context, tool.Approval) Answer { return answer })
	for i, c := range []struct {
		verb, subject string
		answer        Answer
		runs          bool
	}{
		{"Run", "ls", Once, true}, {"Run", "ls", No, false},
		{"Run", "ls", Always, true}, {"Run", "ls", No, true}, {"Run", "ls; rm x", No, false},
		{"Read", ".env", Always, true}, {"Write", ".env", No, false},
	} {
		answer = c.answer
		if err := g.Approve(t.Context(), tool.Approval{Risks: []tool.Risk{tool.Shell}, Verb: c.verb, Subject: c.subject}); (err == nil) != c.runs {
			t.Errorf("step %d: %v", i, err)
		}
	}
}

func TestEveryRiskMustBeAllowed(t *testing.T) {
	approval := tool.Approval{Risks: []tool.Risk{tool.Write, tool.Outside}}
	for flag, lacking := range map[string]string{"shell": "--allow write,outside", "write": "--allow outside", "write,outside": "", "all": ""} {
		allowed, err := ParseRisks(strings.Split(flag, ","))
		if err == nil {
			err = New(allowed, nil).Approve(t.Context(), approval)
		}
		if (err == nil) != (lacking == "") || err != nil && !strings.HasSuffix(err.Error(), lacking) {
			t.Errorf("%s: %v", flag, err)
		}
	}
	if _, err := ParseRisks([]string{"writes"}); err == nil {
		t.Error("an unknown risk is accepted")
	}
}
