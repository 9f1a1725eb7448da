package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tcserve/engine/draft"
)

// prose returns text of about 12 tokens a line that differs from its first word on.
func prose(topic string, lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "%s: note %d says that %d follows.\n", topic, i, i*i%97)
	}
	return strings.TrimSpace(text.String())
}

// A conversation sends its growing history as an agent does.
type conversation struct {
	*server
	history      []raw
	last         usage
	dropThoughts bool
}

func converse(s *server, system string) *conversation {
	return &conversation{server: s, history: []raw{message("system", system)}}
}

// send adds messages, has the model think and then say something, and returns the usage.
func (c *conversation) send(t *testing.T, says string, messages ...raw) usage {
	t.Helper()
	c.history = append(c.history, messages...)
	c.say(t, prose("Thought", 8)+thenAnswer+says)
	got := c.whole(t, withTools.with(thinking).with(fields{"messages": list(c.history...)}))
	if c.dropThoughts {
		got.Thought = ""
	}
	calls := make([]raw, len(got.Calls))
	for i, made := range got.Calls {
		calls[i] = raw(`{"id":"1","type":"function","function":{"name":"` + made.Name + `","arguments":` + quote(made.Arguments) + `}}`)
	}
	c.history = append(c.history, raw(`{"role":"assistant","content":`+quote(got.Text)+`,"reasoning_content":`+quote(got.Thought)+`,"tool_calls":`+string(list(calls...))+`}`))
	c.last = got.Usage
	return got.Usage
}

func toolResult(text string) raw {
	return raw(`{"role":"tool","tool_call_id":"1","content":` + quote(text) + `}`)
}

// step sends messages, and checks that nothing was computed again but the last reply's final token,
// and its last batch if that ended in a wrong draft. Whether there are drafts depends on the machine's speed.
func (c *conversation) step(t *testing.T, says string, messages ...raw) {
	t.Helper()
	before := c.last
	if got, want := c.send(t, says, messages...).Cached, before.Prompt+before.Completion-1; got > want || got < want-draft.MaxTokens {
		t.Errorf("%d tokens were cached, want %d", got, want)
	}
}

// wantCached checks a count that may fall short by a few tokens around a boundary.
func wantCached(t *testing.T, got usage, want int64) {
	t.Helper()
	if got.Cached < want-12 {
		t.Errorf("%d of %d tokens were cached, want about %d", got.Cached, got.Prompt, want)
	}
}

func TestAToolLoopReusesItsPrefix(t *testing.T) {
	c := converse(hybrid(t), prose("Loop", 50))
	c.send(t, seoulTags, message("user", "Weather?"))
	c.step(t, tags("write", "text", "서울 is sunny"), toolResult(prose("Sunny", 10)))
	c.step(t, "Done.", toolResult("ok"))
}

func TestAReplyWithoutItsThoughtCostsOnlyThatReply(t *testing.T) {
	c := converse(hybrid(t), prose("Forgetful", 50))
	c.dropThoughts = true
	c.send(t, seoulTags, message("user", prose("Task", 10)))
	second := c.send(t, seoulTags, toolResult(prose("Sunny", 10)))
	wantCached(t, c.send(t, "Done.", toolResult("ok")), second.Prompt)
}

func TestAChangeInHistoryCostsOnlyWhatFollows_R27(t *testing.T) {
	c := converse(hybrid(t), prose("Edited", 50))
	c.send(t, seoulTags, message("user", prose("Task", 10)))
	c.send(t, seoulTags, toolResult(prose("First", 20)))
	kept := c.last.Prompt + c.last.Completion
	c.send(t, seoulTags, toolResult(prose("Second", 20)))
	c.history[5] = toolResult("[shortened]")
	wantCached(t, c.send(t, "Done.", toolResult("ok")), kept)
}

func TestAFollowUpKeepsWhatCameBeforeTheLoop_R28(t *testing.T) {
	c := converse(hybrid(t), prose("Follow-up", 50))
	first := c.send(t, seoulTags, message("user", prose("Task", 10)))
	c.send(t, "Sunny.", toolResult(prose("Sunny", 20)))
	wantCached(t, c.send(t, "Yes.", message("user", "Sure?")), first.Prompt)
}

func TestTheBillingLineDoesNotBreakThePrefix_R29(t *testing.T) {
	s := hybrid(t)
	session := func(hash, task string) usage {
		system := "x-anthropic-billing-header: cc_version=2.1.358." + hash + "; cc_entrypoint=cli;\n" + prose("Billed", 50)
		return converse(s, system).send(t, "Hello.", message("user", task))
	}
	first := session("a1f", "Hi")
	wantCached(t, session("07c", "Hey"), first.Prompt-1)
}

func TestSystemRemindersOnlyGrowThePrompt_R30(t *testing.T) {
	c := converse(hybrid(t), prose("Reminded", 50))
	c.send(t, seoulTags, message("user", "Weather?"), message("system", "Reminder 0."))
	for i := range 2 {
		c.step(t, seoulTags, toolResult(prose("Sunny", 10)), message("system", fmt.Sprintf("Reminder %d.", i+1)))
	}
}

func TestTheCacheSurvivesAKill_R33(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "prompts")
	tcserve := func(arguments ...string) string {
		path, _ := binary()
		out, err := exec.Command(path, slices.Concat(arguments, []string{"--cache-dir", dir})...).Output()
		must(t, err)
		return string(out)
	}
	c := converse(start(t, hybridModel, "--cache-dir", dir), prose("Durable", 100))
	first := c.send(t, "Hello.", message("user", "Hi"))
	c.await(t, "the opening's snapshot on disk", func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "*.state"))
		return slices.ContainsFunc(files, func(name string) bool {
			// An entry starts with two positions, which are equal for a snapshot.
			head, _ := os.ReadFile(name)
			return len(head) >= 8 && string(head[:4]) == string(head[4:8]) && int64(head[0])+int64(head[1])<<8 > first.Prompt-64
		})
	})
	c.kill()

	c.server = start(t, hybridModel, "--cache-dir", dir)
	wantCached(t, c.send(t, "Yes.", message("user", "Again?")), first.Prompt-4)
	c.awaitLog(t, 0, "read from disk")
	c.kill()
	if shown, cleared := tcserve("cache"), tcserve("cache", "clear"); !strings.Contains(shown, "models: 1") || !strings.HasSuffix(cleared, ": empty\n") {
		t.Errorf("tcserve cache said %q, and after clearing %q", shown, cleared)
	}
}

func TestNothingIsWrittenWithTheDiskOff(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "prompts")
	s := start(t, hybridModel, "--cache-dir", dir, "--cache-disk", "0")
	converse(s, prose("Private", 100)).send(t, "Hello.", message("user", "Hi"))
	must(t, s.command.Process.Signal(os.Interrupt))
	s.exitCode(t)
	if _, err := os.Stat(dir); !os.IsNotExist(err) || strings.Contains(s.log(), "Private") {
		t.Errorf("the folder gives %v, and the log is:\n%s", err, s.log())
	}
}
