package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/testmodel"
)

const evalTool = `{"tools": [{"name": "stock", "parameters": {"type": "object", "properties": {"sku": {"type": "integer"}}, "required": ["sku"]},` +
	` "results": [{"when": {"sku": 1}, "result": "37 left"}, {"when": {"sku": 2}, "error": "jammed"}]}]}` + "\n"

func evalCase(prompt string, sku int) string {
	return fmt.Sprintf(`{"id": %q, "prompt": %[1]q, "tools": ["stock"], "calls": [{"name": "stock", "arguments": {"sku": %d}}], "answer": 37}`+"\n", prompt, sku)
}

func stockCall(sku string) string {
	return "<tool_call>\n<function=stock>\n<parameter=sku>\n" + sku + "\n</parameter>\n</function>\n</tool_call>"
}

// evaluate runs the command with a cache directory of its own, which it must leave empty.
func evaluate(t *testing.T, flags ...string) (stdout, stderr string, err error) {
	t.Helper()
	path, err := binary()
	must(t, err)
	home := t.TempDir()
	var out, log bytes.Buffer
	command := exec.Command(path, append([]string{"eval"}, flags...)...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home), &out, &log
	err = command.Run()
	if left, _ := filepath.Glob(filepath.Join(home, "tcserve-eval", "*")); err == nil && left != nil {
		t.Errorf("a finished run left %s", left)
	}
	return out.String(), log.String(), err
}

func TestEvalComparesModes(t *testing.T) {
	s := hybrid(t)
	s.follow(t, exchange(
		"Be right.", stockCall("1"), "37 left", "There are 37.",
		"Be silent.", "No.",
		"Be wrong.", stockCall("5"), "nothing was found", "No.",
		"Be jammed.", stockCall("2"), "Error: jammed", "No.",
		"Be quoted.", stockCall("one"), "want integer", stockCall("1"),
		"Be garbled.", "<tool_call>\n{\"name\": \"stock\", \"arguments\": {\"sku\": 1}}\n</tool_call>",
	))
	cases := evalTool + evalCase("Be right.", 1) + evalCase("Be silent.", 1) + evalCase("Be wrong.", 1) + evalCase("Be jammed.", 2) +
		evalCase("Be quoted.", 1) + evalCase("Be garbled.", 1)
	page := filepath.Join(t.TempDir(), "report.html")
	out, log, err := evaluate(t, "--url", s.url, "--suite", writeFile(t, "cases.jsonl", cases), "--mode", "all", "--thinking", "off",
		"--max-tokens", "200", "--json", "--html", page)
	if err != nil {
		t.Fatal(err, log)
	}
	const common = "passed tool_choice argument_values execution "
	for i, want := range []string{"unconstrained " + common + "argument_schema parsing", "guarded " + common + "passed passed", "default " + common, "strict " + common} {
		run := chat.MustParseJSON(out).Get("runs").Items()[i]
		words := []string{run.Get("mode").Text()}
		for _, result := range run.Get("results").Items() {
			words = append(words, result.Get("outcome").Text())
		}
		got := strings.Join(words, " ")
		valid := !strings.ContainsAny(run.Get("invalid_calls").String(), "123456789")
		if !strings.HasPrefix(got, want) || valid != (i >= 2) {
			t.Errorf("got %s, want %s:\n%s", got, want, run)
		}
	}
	if html, _ := os.ReadFile(page); !bytes.Contains(html, []byte("&lt;tool_call&gt;")) {
		t.Errorf("the page lacks the garbled call:\n%s", html)
	}
}

func TestEvalStartsAServerUnlessItHasTheResults(t *testing.T) {
	flags := []string{"--model", testmodel.Path(t, hybridModel), "--limit", "2", "--max-tokens", "4",
		"--results", filepath.Join(t.TempDir(), "results.jsonl"), "--", "--threads", "1", "--cache-disk", "0"}
	first, log, err := evaluate(t, flags...)
	if err != nil || !strings.Contains(first, " default  0/2 ") {
		t.Fatal(err, first, log)
	}
	if second, log, err := evaluate(t, flags...); err != nil || second != first || !strings.Contains(log, "0 trials to run, and 2 done before") {
		t.Error(err, second, log)
	}
}

func TestEvalRunsAgainWhenItsServerWouldDiffer(t *testing.T) {
	weights, err := os.ReadFile(testmodel.Path(t, hybridModel))
	must(t, err)
	const text = "{% for m in messages %}{{ m.content }}{% endfor %}"
	model, template := writeFile(t, "model.gguf", string(weights)), writeFile(t, "chat.jinja", text)
	flags := []string{"--model", model, "--suite", writeFile(t, "cases.jsonl", `{"prompt": "Hi", "calls": []}`), "--max-tokens", "1",
		"--results", filepath.Join(t.TempDir(), "results.jsonl"), "--", "--threads", "1", "--cache-disk", "0", "--chat-template-file=" + template}
	for _, c := range []struct {
		name   string
		change func()
		todo   int
	}{
		{"at first", func() {}, 1},
		{"a variable of eval's", func() { t.Setenv("TCSERVE_JOBS", "2") }, 0},
		{"a variable of the server's", func() { t.Setenv("TCSERVE_REASONING_BUDGET", "0") }, 1},
		{"a new model", func() { must(t, os.Chtimes(model, time.Time{}, time.Unix(1e9, 0))) }, 1},
		{"a new template", func() { must(t, os.WriteFile(template, []byte(text+":"), 0o600)) }, 1},
		{"no model", func() { must(t, os.Remove(model)) }, 0},
	} {
		c.change()
		if _, log, err := evaluate(t, flags...); err != nil || !strings.Contains(log, fmt.Sprintf(": %d trials to run", c.todo)) {
			t.Errorf("%s: got %v and %s", c.name, err, log)
		}
	}
}

func TestEvalRefusesBeforeItConnects(t *testing.T) {
	good, bad := writeFile(t, "good.jsonl", evalTool+evalCase("A", 1)), writeFile(t, "bad.jsonl", evalTool+"\n{")
	for want, flags := range map[string][]string{
		"bad.jsonl:3: ":          {"--suite", bad},
		"--html would overwrite": {"--suite", good, "--html", good},
		"other than results":     {"--results", good},
		"--mode takes":           {"--mode", "loose"},
		"not a plain file":       {"--results", os.DevNull},
		"no server answers":      {"--model", good},
	} {
		if _, log, err := evaluate(t, append(flags, "--url", nowhere)...); err == nil || !strings.Contains(log, want) {
			t.Errorf("%v: got %v and %s, want %s", flags, err, log, want)
		}
	}
}
