package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"tcserve/grammar"
)

// runOnTemplate runs a command on a template that knows nothing of tools, with no model.
func runOnTemplate(t *testing.T, command *cobra.Command, input string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "chat.jinja")
	if err := os.WriteFile(path, []byte(`{% for m in messages %}[{{ m.role }}:{{ m.content }}]{% endfor %}`), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	command.SetIn(strings.NewReader(input))
	command.SetOut(&out)
	command.SetArgs(append(flags, "--chat-template-file", path))
	if err := command.Execute(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRenderPrintsThePromptOrTheGrammar(t *testing.T) {
	const request = "\ufeff" + `{"messages": [{"role": "user", "content": "Hi"}], "grammar": "root ::= \"yes\""}`
	if got := runOnTemplate(t, newRenderCommand(), request); got != "[user:Hi]" {
		t.Errorf("got %q", got)
	}
	gbnf := runOnTemplate(t, newRenderCommand(), request, "--grammar")
	if reply, err := grammar.Parse(gbnf); err != nil || !grammar.Matches(reply, "yes") || grammar.Matches(reply, "no") {
		t.Errorf("got %s, %v", gbnf, err)
	}
}

func TestInspectSaysWhatWasFound(t *testing.T) {
	got := runOnTemplate(t, newInspectCommand(), "")
	for _, want := range []string{"format    prompted", "switch    none", "does not list tools"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}
