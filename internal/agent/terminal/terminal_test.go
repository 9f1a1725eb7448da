package terminal

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/agent"
	"tcserve/internal/agent/tool"
)

func newTerminal(animated bool) (*Terminal, *strings.Builder) {
	out := &strings.Builder{}
	return &Terminal{showsReply: true, screen: &screen{out: out, animated: animated, size: func() (int, int) { return 20, 6 }}}, out
}

func TestNoEventReachesTheTerminalRaw(t *testing.T) {
	const hostile = "a\x1b[2J\r\u202e\u009b"
	term, out := newTerminal(false)
	call := chat.Call{Name: hostile, Arguments: hostile}
	for _, event := range []agent.Event{
		agent.Text(hostile), agent.Notice(hostile), agent.Program(hostile), agent.Called(call), agent.Called(call),
		agent.Steps{{Tool: hostile, Later: hostile}, {Arguments: chat.NewObject(chat.Member{Key: hostile, Value: chat.NewString(hostile)})}},
		agent.Result{Call: call, Text: hostile}, agent.Result{Call: call, Text: hostile, Err: errors.New(hostile)},
	} {
		term.Observe(event)
	}
	term.print(term.approvalLines(tool.Approval{Verb: "Write", Subject: hostile, Diff: hostile})...)
	if strings.ContainsAny(out.String(), "\x1b\r\u202e\u009b") {
		t.Errorf("%q", out)
	}
}

func TestApprovalShowsAllOfACommand(t *testing.T) {
	term, _ := newTerminal(false)
	got := strings.Join(term.approvalLines(tool.Approval{Verb: "Run", Subject: "echo 가나다라마바사아자\n\n\n\nls"}), "\n")
	if want := "  Run:\n  │ echo 가나다라마\n  ┆ 바사아자\n  │ \n  │ \n  │ \n  │ ls\n  Run: 6 lines, more than the screen"; !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

// replay returns what stays on a screen, and fails if a frame reaches above its top.
func replay(t *testing.T, output string) string {
	erase := regexp.MustCompile(`^(?:\x1b\[(\d*)(A))?\x1b\[J`)
	lines := []string{""}
	for i, frame := range strings.Split(output, "\r") {
		if m := erase.FindStringSubmatch(frame); i > 0 {
			up, _ := strconv.Atoi(m[1])
			if up = max(up, len(m[2])); up >= 6 {
				t.Fatalf("a frame goes up %d lines", up)
			}
			lines, frame = lines[:len(lines)-1-up], frame[len(m[0]):]
		} else {
			lines = nil
		}
		lines = append(lines, strings.Split(frame, "\n")...)
	}
	return strings.Join(lines, "\n")
}

func TestStreamedReplyEndsAsIfPrintedWhole(t *testing.T) {
	reply := "# 제목\n\nSome **bold words** that wrap, 그리고 한국어 문장입니다.\n\n```\ncode\n```\n\n" + strings.Repeat("- item\n", 10)
	whole, want := newTerminal(true)
	whole.stream(reply)
	whole.pause()
	streamed, got := newTerminal(true)
	for _, r := range reply {
		streamed.stream(string(r))
		streamed.drawFrame()
	}
	streamed.pause()
	if screen := replay(t, got.String()); screen != want.String() {
		t.Errorf("got:\n%s\nwant:\n%s", screen, want)
	}
}

func TestCommands(t *testing.T) {
	for input, want := range map[string]string{
		"quit": "quit ", "/EXIT": "exit ", "/clear": "clear ", "model a": "model a", "/model a b": "model a b", "/nope": "help ",
		"clear the cache": " ", "model this as a graph": " ", "/etc/hosts": " ", "": " ",
	} {
		name, argument := parseCommand(input)
		if got := fmt.Sprint(name, " ", argument); got != want {
			t.Errorf("%q: got %q", input, got)
		}
	}
}
