package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"tcserve/internal/agent/terminal/printable"
)

// A trialBar shows one model's trials: as a bar on a terminal, and in a log as a line for each tenth.
// It counts only those that are left to do, so that its estimate holds after a resumption.
type trialBar struct {
	out        *os.File
	started    time.Time
	done, todo int
	bar        *progressbar.ProgressBar
}

func newTrialBar(out *os.File) *trialBar { return &trialBar{out: out} }

// Begin implements [eval.Progress].
func (b *trialBar) Begin(model string, recalled, todo int) {
	b.close()
	b.started, b.done, b.todo = time.Now(), 0, todo
	fmt.Fprintf(b.out, "%s: %d trials to run", printable.Prose(model), todo)
	if recalled > 0 {
		fmt.Fprintf(b.out, ", and %d done before", recalled)
	}
	fmt.Fprintln(b.out)
	if todo > 0 && term.IsTerminal(int(b.out.Fd())) {
		b.bar = progressbar.NewOptions(todo, progressbar.OptionSetWriter(b.out), progressbar.OptionSetWidth(25), progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
}

// Advance implements [eval.Progress]. The bar's own estimate follows the last few trials, which differ too much.
func (b *trialBar) Advance() {
	b.done++
	left := (time.Since(b.started) / time.Duration(b.done) * time.Duration(b.todo-b.done)).Round(time.Second)
	if b.bar != nil {
		b.bar.Describe(fmt.Sprintf("%s left", left))
		_ = b.bar.Add(1) // A run does not depend on its display.
	} else if 10*b.done/b.todo > 10*(b.done-1)/b.todo {
		fmt.Fprintf(b.out, "  %d/%d, %s left\n", b.done, b.todo, left)
	}
}

// close clears the line for whatever is written next.
func (b *trialBar) close() {
	if b.bar != nil {
		_ = b.bar.Clear()
		b.bar = nil
	}
}
