package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"tcserve/internal/agent/gate"
	"tcserve/internal/agent/tool"
)

// Asker returns what puts approvals to the user, or nil if there is no terminal to do it on.
func (t *Terminal) Asker() gate.Asker {
	if !isTerminal(os.Stdin) || !isTerminal(t.display) {
		return nil
	}
	return t.ask
}

// approvalLines show all that will be done.
func (t *Terminal) approvalLines(a tool.Approval) []string {
	title := "  " + a.Verb
	if slices.Contains(a.Risks, tool.Outside) {
		title += ", outside the working directory"
	}
	if slices.Contains(a.Risks, tool.Secrets) {
		title += ", where secrets are usually kept"
	}
	lines := append([]string{t.paint(title+":", yellow)}, t.quote(a.Subject, func(string) style { return bold })...)
	if a.Diff != "" {
		lines = append(lines, t.quote(strings.TrimSuffix(a.Diff, "\n"), diffStyle)...)
	}
	if _, height := t.size(); len(lines) >= height {
		warning := fmt.Sprintf("%s: %d lines, more than the screen shows. Scroll up to read them all.", title, len(lines)-1)
		lines = append(lines, t.paint(warning, yellow))
	}
	return lines
}

func diffStyle(line string) style {
	return map[string]style{"+": green, "-": red, "@": faint}[line[:min(len(line), 1)]]
}

func (t *Terminal) ask(ctx context.Context, a tool.Approval) gate.Answer {
	t.pause()
	defer t.stopClock()()
	t.print(t.approvalLines(a)...)
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return gate.No
	}
	defer term.Restore(fd, state) //nolint:errcheck // It fails only if the terminal has gone.
	discardInput()                // It came before the question, so it cannot be an answer.
	question := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keyboard{ctx.Done()}, t.display}, "  Allow? [y]es, [n]o, [a]lways: ")
	for {
		line, err := question.ReadLine()
		if errors.Is(err, term.ErrPasteIndicator) { // Nor is a paste.
			continue
		}
		if err != nil { // In raw mode Ctrl-C is a key, and ends up here.
			fmt.Fprint(t.display, "\r\n")
			t.interrupt()
			return gate.No
		}
		// A Korean keyboard has ㅛ, ㅜ and ㅁ on these keys.
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "y", "yes", "ㅛ":
			return gate.Once
		case "a", "always", "ㅁ":
			return gate.Always
		case "", "n", "no", "ㅜ":
			return gate.No
		}
	}
}
