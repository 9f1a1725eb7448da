package terminal

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/peterh/liner"

	"tcserve/internal/agent"
	"tcserve/internal/agent/connect"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/terminal/printable"
)

const help = `clear       start a new conversation
model NAME  go on with another of the server's models; model alone lists them
quit, exit  leave; so does Ctrl-D
Ctrl-C stops a turn. End a line with \ to add another.`

// A session is a conversation at the prompt.
type session struct {
	*Terminal
	agent      *agent.Agent
	connection *connect.Connection
}

// Converse reads prompts and commands until the user leaves or the context ends.
// At the end of a pipe it returns the failure of the last one, for a script to see.
func (t *Terminal) Converse(ctx context.Context, a *agent.Agent, connection *connect.Connection) error {
	s := session{t, a, connection}
	read, pasted := plainLines(), &pastes{}
	if isTerminal(os.Stdin) && t.showsReply {
		// A Ctrl-C that falls between a turn and the prompt must not end the session.
		stray := make(chan os.Signal, 1)
		signal.Notify(stray, os.Interrupt)
		defer signal.Stop(stray)
		editor, restore, err := t.openEditor(pasted)
		if err != nil {
			return err
		}
		defer restore()
		read = editor.read
		t.print(t.paint(printable.Exact(connection.Model.Name), bold) + t.paint(". Type help for the commands, quit to leave.", faint))
	}
	var failure error
	for {
		input, err := readInput(ctx, read)
		switch {
		case errors.Is(err, io.EOF) && input != "" && !isTerminal(os.Stdin): // Its last line ended in a backslash.
		case errors.Is(err, io.EOF):
			t.print("")
			return failure
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case err != nil:
			return err
		}
		leave, err := s.handle(ctx, pasted.expand(input))
		if leave {
			return failure
		}
		if input != "" && !isTerminal(os.Stdin) {
			failure = err
		}
		if err != nil {
			t.print(t.paint(printable.Prose(err.Error()), red))
		}
	}
}

type lineReader func(prompt string) (string, error)

func plainLines() lineReader {
	stdin := bufio.NewReader(os.Stdin)
	return func(string) (string, error) {
		line, err := stdin.ReadString('\n')
		if line != "" {
			err = nil
		}
		return strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n"), err
	}
}

// readInput joins continued lines. A read cannot be cancelled, so one that outlasts the context is abandoned.
func readInput(ctx context.Context, read lineReader) (string, error) {
	var input strings.Builder
	done := make(chan error, 1)
	go func() {
		line, err := read("> ")
		for err == nil && strings.HasSuffix(line, `\`) {
			input.WriteString(strings.TrimSuffix(line, `\`) + "\n")
			line, err = read("  ")
		}
		input.WriteString(line)
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(input.String()), err
	case <-ctx.Done():
		return "", ErrInterrupted
	}
}

// parseCommand takes a command's word as one only with the right number of arguments, so that
// "clear the cache" is a prompt. A path is no command either.
func parseCommand(input string) (name, argument string) {
	words := strings.Fields(input)
	if len(words) == 0 {
		return "", ""
	}
	name, slashed := strings.CutPrefix(strings.ToLower(words[0]), "/")
	switch {
	case name == "model" && (len(words) <= 2 || slashed):
		return name, strings.Join(words[1:], " ")
	case len(words) > 1:
	case name == "quit", name == "exit", name == "clear", name == "help":
		return name, ""
	case slashed && !strings.ContainsAny(name, "/."):
		return "help", ""
	}
	return "", ""
}

func (s session) handle(ctx context.Context, input string) (leave bool, err error) {
	switch name, argument := parseCommand(input); {
	case name == "quit" || name == "exit":
		return true, nil
	case name == "help":
		s.print(help)
	case name == "clear":
		s.agent.Clear()
		s.Notice("The conversation is cleared.")
	case name == "model" && argument == "":
		err = s.While(ctx, string(agent.Waiting), s.listModels)
	case name == "model":
		err = s.While(ctx, string(agent.Waiting), func(ctx context.Context) error { return s.switchModel(ctx, argument) })
	case input != "" && !isTerminal(os.Stdin):
		err = s.ScriptTurn(ctx, s.agent, input)
	case input != "":
		_, err = s.Turn(ctx, s.agent, input)
	}
	return false, err
}

func (s session) switchModel(ctx context.Context, name string) error {
	if err := s.connection.Switch(ctx, name); err != nil {
		return err
	}
	s.agent.SetModel(s.connection.Model)
	s.Notice("The model is " + s.connection.Model.Name + ".")
	return nil
}

func (s session) listModels(ctx context.Context) error {
	models, err := connect.Models(ctx, s.connection.Client)
	if err == nil {
		s.Notice("The model is " + s.connection.Model.Name + ". The server has " + llm.Names(models) + ".")
	}
	return err
}
