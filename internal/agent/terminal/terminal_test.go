package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"tcserve/chat"
	"tcserve/internal/agent"
	"tcserve/internal/agent/agenttest"
	"tcserve/internal/agent/llm"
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
	blocks := []string{"# 제목", "Some **bold words** that wrap, 그리고 한국어 문장입니다.", "```\ncode\n\nmore\n```", "    indented", "> quoted", "---",
		strings.Repeat("- item\n", 7), "1. one\n\n1. two", "a | b\n-|-\nc | a cell that makes all rows wrap", "`" + strings.Repeat("word ", 30) + "`", "[1]: b"}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var reply strings.Builder
		for range 5 {
			reply.WriteString(blocks[rng.IntN(len(blocks))] + strings.Repeat("\n", 1+rng.IntN(2)))
		}
		whole, want := newTerminal(true)
		whole.stream(reply.String())
		whole.pause()
		streamed, got := newTerminal(true)
		for piece := range slices.Chunk([]rune(reply.String()), 1+rng.IntN(9)) {
			streamed.stream(string(piece))
			streamed.drawFrame()
		}
		streamed.pause()
		if screen := replay(t, got.String()); screen != want.String() {
			t.Fatalf("%q got:\n%s\nwant:\n%s", reply.String(), screen, want)
		}
	}
}

func TestAFrameHoldsOnlyTheLastBlock(t *testing.T) {
	term, _ := newTerminal(true)
	term.stream(strings.Repeat("A paragraph.\n\n", 100) + "The last\none")
	if term.drawFrame(); term.reply.String() != "The last\none" {
		t.Errorf("it holds %q", term.reply.String())
	}
}

func TestAPasteIsPartOfOnePrompt(t *testing.T) {
	for pasted, want := range map[string][2]string{
		"한 줄~\r":        {"한 줄~", "한 줄~"},
		"a\r\tb\r\nc\r": {"[paste 1: 3 lines]", "a\n\tb\nc\n"},
		"a\tb\\":        {"[paste 1: 1 line]", "a\tb\\"},
	} {
		var p pastes
		var typed strings.Builder
		keys := "\x1b[A" + ansi.BracketedPasteStart + pasted + ansi.BracketedPasteEnd + "\r"
		if err := p.relay(bufio.NewReader(strings.NewReader(keys)), &typed); !errors.Is(err, io.EOF) {
			t.Error(err)
		}
		if typed.String() != "\x1b[A"+want[0]+"\r" || p.expand(want[0]) != want[1] {
			t.Errorf("%q was typed as %q, which stands for %q", pasted, typed.String(), p.expand(want[0]))
		}
	}
}

func TestARefusalFailsAPipesPrompt(t *testing.T) {
	if isTerminal(os.Stdin) {
		t.Skip("standard input is a terminal")
	}
	risky := tool.Tool{Tool: chat.Tool{Name: "risky"}, Prepare: func(chat.JSON) (tool.Action, error) {
		return tool.Action{Approval: tool.Approval{Risks: []tool.Risk{tool.Shell}}}, nil
	}}
	server := agenttest.NewServer(t, agenttest.Call("risky", "{}"), agenttest.Say("I may not."))
	term, _ := newTerminal(false)
	s := session{Terminal: term, agent: agent.New(agent.Options{Client: llm.New(server.URL, ""), Tools: []tool.Tool{risky}})}
	if _, err := s.handle(t.Context(), "Do it."); !strings.Contains(fmt.Sprint(err), "refused") {
		t.Errorf("got %v", err)
	}
}

func TestAPipeEndsWithItsLastPromptsFailure(t *testing.T) {
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for _, input := range []string{"Do it.\n", "List C:\\\n", "One\\\ntwo\\", "Do it.\nquit\n"} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(writer, input)
		writer.Close()
		os.Stdin = reader
		server := agenttest.NewServer(t, agenttest.Say(""))
		term, _ := newTerminal(false)
		err = term.Converse(t.Context(), agent.New(agent.Options{Client: llm.New(server.URL, "")}), nil)
		if reader.Close(); !errors.Is(err, agent.ErrUnfinished) || len(server.Requests()) != 1 {
			t.Errorf("%q: got %v after %d requests", input, err, len(server.Requests()))
		}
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
