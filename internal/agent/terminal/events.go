package terminal

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tcserve/chat"
	"tcserve/internal/agent"
	"tcserve/internal/agent/terminal/printable"
	"tcserve/internal/agent/tool"
)

// previewLines of a result are shown. The model gets all of it.
const previewLines = 6

// Observe shows an event.
func (t *Terminal) Observe(event agent.Event) {
	switch event := event.(type) {
	case agent.Phase:
		t.setPhase(string(event))
	case agent.Text:
		if t.showsReply {
			t.stream(string(event))
		} else {
			t.setPhase("writing")
		}
	case agent.Notice:
		t.Notice(string(event))
	case agent.Program:
		t.print(t.quote(string(event), func(string) style { return cyan })...)
	case agent.Steps:
		t.printPlan(event)
	case agent.Called:
		t.calls++
		t.print(t.paint(t.line("● "+describe(event.Name, event.Arguments)), bold))
	case agent.Result:
		t.printResult(event)
	}
}

// Notice shows a remark of the program's own.
func (t *Terminal) Notice(text string) { t.print(t.paint(printable.Prose(text), yellow)) }

// line makes text printable, and cuts it to the terminal's width.
func (t *Terminal) line(text string) string {
	width, _ := t.size()
	const bytesPerColumn = 8 // Enough for any text that takes room.
	text = printable.Exact(tool.Head(text, width*bytesPerColumn))
	return ansi.Truncate(strings.NewReplacer("\t", "    ", "\n", `\n`).Replace(text), width, "…")
}

func describe(name, arguments string) string {
	object, err := chat.ParseJSON(arguments)
	if err != nil {
		return name + "(" + arguments + ")"
	}
	var parts []string
	for _, m := range object.Members() {
		parts = append(parts, m.Key+"="+m.Value.String())
	}
	return name + "(" + strings.Join(parts, ", ") + ")"
}

func (t *Terminal) printPlan(steps agent.Steps) {
	lines := []string{t.paint("Plan", bold)}
	for i, step := range steps {
		text := describe(step.Tool, step.Arguments.String())
		if step.Arguments.IsZero() {
			text = step.Tool + ", from earlier results: " + step.Later
		}
		lines = append(lines, t.line(fmt.Sprintf("  %d. %s", i+1, text)))
	}
	t.print(lines...)
}

func (t *Terminal) printResult(r agent.Result) {
	st := faint
	if r.Err != nil {
		st = red
	}
	var lines []string
	switch {
	case r.Call.Name == "":
		lines = append(lines, t.paint("● output", bold))
	case t.calls > 1: // Several calls were listed, so say whose result this is.
		lines = append(lines, t.paint(t.line("  "+describe(r.Call.Name, r.Call.Arguments)+":"), faint))
	}
	if r.Call.Name != "" {
		if t.results++; t.results == t.calls {
			t.calls, t.results = 0, 0
		}
	}
	all := strings.Split(strings.TrimRight(strings.ReplaceAll(r.Text, "\r\n", "\n"), "\n"), "\n")
	for i, text := range all[:min(len(all), previewLines)] {
		if i == 0 && r.Err != nil { // The cause is shown whole.
			lines = append(lines, t.paint("  "+printable.Exact(tool.Head(text, 1000)), st))
		} else {
			lines = append(lines, t.paint(t.line("  "+text), st))
		}
	}
	if len(all) > previewLines {
		lines = append(lines, t.paint(fmt.Sprintf("  … %d lines in all", len(all)), faint))
	}
	t.print(lines...)
}

// quote returns all of a text, with a bar before each line and a broken bar where a line is continued,
// so that none of it can pass for the program's own words.
func (t *Terminal) quote(text string, styleOf func(line string) style) (lines []string) {
	width, _ := t.size()
	for line := range strings.SplitSeq(strings.ReplaceAll(printable.Exact(text), "\t", "⇥   "), "\n") {
		bar := "  │ "
		for part := range strings.SplitSeq(ansi.Hardwrap(line, max(width-ansi.StringWidth(bar), 2), true), "\n") {
			lines = append(lines, t.paint(bar, faint)+t.paint(part, styleOf(line)))
			bar = "  ┆ "
		}
	}
	return lines
}
