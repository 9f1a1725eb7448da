// Package terminal is the agent's face: the prompt, the spinner, replies, calls and approvals.
//
// Text from a model, a tool or a server reaches the screen only through package printable. The terminal
// is never queried, and whatever is not a terminal gets no escape sequence at all.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"golang.org/x/term"

	"tcserve/internal/agent"
	"tcserve/internal/agent/terminal/printable"
)

// ErrInterrupted ends a turn that the user has stopped.
var ErrInterrupted = errors.New("interrupted")

// ErrRefused is how a script learns that the gate stopped an action.
var ErrRefused = errors.New("an action was refused, so the task may not be done")

// A Terminal is the process's standard streams.
type Terminal struct {
	*screen
	// display is standard output if that is a terminal. Otherwise that gets only the answers, and this is standard error.
	display    *os.File
	showsReply bool
	interrupt  func() // Stops the turn.
	// calls and results count those of the calls that are running at once.
	calls, results int
}

// New looks at where the standard streams lead.
func New() *Terminal {
	t := &Terminal{display: os.Stderr, showsReply: isTerminal(os.Stdout)}
	if t.showsReply {
		t.display = os.Stdout
	}
	animated := isTerminal(t.display) && os.Getenv("TERM") != "dumb"
	t.screen = &screen{out: t.display, animated: animated, coloured: animated && os.Getenv("NO_COLOR") == "", size: t.measure}
	return t
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (t *Terminal) measure() (width, height int) {
	if width, height, err := term.GetSize(int(t.display.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 120, 40
}

// While shows a spinner during some work, whose context ends at Ctrl-C.
func (t *Terminal) While(ctx context.Context, phase string, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	t.interrupt = stop
	defer t.spin(phase)()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// Aside hides the spinner until resume is called, for work that shows its own progress.
func (t *Terminal) Aside() (resume func()) {
	phase := t.pause()
	return func() { t.setPhase(phase) }
}

// Turn gives the agent one prompt, and shows what comes of it.
func (t *Terminal) Turn(ctx context.Context, a *agent.Agent, prompt string) (outcome agent.Outcome, err error) {
	err = t.While(ctx, string(agent.Waiting), func(ctx context.Context) (err error) {
		outcome, err = a.Ask(ctx, prompt)
		return err
	})
	if !t.showsReply && outcome.Answer != "" {
		fmt.Println(printable.Prose(strings.Trim(outcome.Answer, "\r\n")))
	}
	if isTerminal(t.display) {
		t.print(t.paint(statistics(outcome.Tokens, time.Since(t.since)), faint))
	}
	return outcome, err
}

// ScriptTurn is Turn for a script, to which an answer after a refusal is no success.
func (t *Terminal) ScriptTurn(ctx context.Context, a *agent.Agent, prompt string) error {
	outcome, err := t.Turn(ctx, a, prompt)
	if outcome.Refused > 0 && (err == nil || errors.Is(err, agent.ErrUnfinished)) {
		return ErrRefused
	}
	return err
}

func statistics(tokens int, elapsed time.Duration) string {
	return fmt.Sprintf("%d tokens, %.1fs, %.1f tok/s", tokens, elapsed.Seconds(), float64(tokens)/elapsed.Seconds())
}
