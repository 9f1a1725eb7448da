package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/program"
	"tcserve/internal/agent/tool"
)

// programRoom is for each result that a program gets. Only what it prints goes to the model.
const programRoom = 4 << 20

func functions(tools []tool.Tool) []program.Function {
	all := make([]program.Function, len(tools))
	for i, t := range tools {
		all[i] = program.NewFunction(t)
	}
	return all
}

func codeInstructions(tools []tool.Tool) string {
	var text strings.Builder
	text.WriteString("\n\nThe tools are Python functions:\n")
	for i, f := range functions(tools) {
		fmt.Fprintf(&text, "%s  # %s\n", f.Signature(), strings.Join(strings.Fields(tools[i].Description), " "))
	}
	text.WriteString("\nTo use them, reply with one short program in a ```python block, and print what you need to see. " +
		"There is no import, open, with or try. You will get its output. Then answer in plain words, with no code block.")
	return text.String()
}

func (t *turn) code(ctx context.Context) error {
	t.say(t.prompt)
	request := llm.Request{Answer: chat.Answer{Grammar: program.Grammar()}}
	for {
		prose := &proseFilter{turn: t}
		reply, err := t.step(ctx, request, prose.add)
		if err != nil {
			return err
		}
		reply.Calls = nil // No tools were offered.
		source, found := program.Extract(guard.AfterThought(reply.Text))
		if !found {
			t.showText(prose.held.String())
			return t.answer(reply)
		}
		t.history = append(t.history, reply.Message)
		o := outcome{err: errors.New("the program was cut off, so it was not run; write a shorter one")}
		if !reply.Cut {
			t.options.Observe(Program(source))
			o = t.runProgram(ctx, source)
		}
		if o.err != nil {
			t.failures[source]++
		}
		t.options.Observe(Result{Text: o.String(), Err: o.err})
		t.say("Output of the program:\n" + o.String())
		if err := t.stuck(); err != nil {
			return err
		}
	}
}

// A proseFilter shows a reply up to its first code fence.
type proseFilter struct {
	*turn
	held   strings.Builder // Backticks that may start a fence, or all since one.
	fenced bool
}

func (f *proseFilter) add(piece string) {
	if f.held.WriteString(piece); f.fenced {
		f.options.Observe(WritingProgram)
		return
	}
	text := f.held.String()
	prose, _, fenced := strings.Cut(text, "```")
	if f.fenced = fenced; !fenced {
		prose = strings.TrimRight(text, "`")
	}
	f.held.Reset()
	f.held.WriteString(text[len(prose):])
	f.showText(prose)
}

func (t *turn) runProgram(ctx context.Context, source string) outcome {
	printed, results := &tool.Clipper{Room: t.room(1)}, &tool.Clipper{Room: t.room(1)}
	own := &tool.Clipper{Room: 1} // The start of what the program itself prints, without the notes.
	err := program.Run(ctx, source, functions(t.options.Tools), io.MultiWriter(printed, own), func(call chat.Call) (string, error) {
		o := t.run(ctx, []chat.Call{call}, programRoom)[0]
		switch {
		case o.err != nil:
			return "", fmt.Errorf("%s: %s", call.Name, tool.Clip(strings.TrimPrefix(o.String(), "Error: "), t.room(2)))
		case o.Seen != nil:
			o.Seen()
		}
		if o.Note != "" && !o.Empty { // The value is not all that there is.
			fmt.Fprintf(printed, "[%s: %s]\n", call.Name, o.Note)
		}
		fmt.Fprintln(results, o.String())
		return o.Text, nil
	})
	if own.String() == "" && err == nil { // Models often forget to print.
		printed = results
	}
	o := outcome{Output: tool.Output{Text: printed.String()}, err: err}
	if printed.Clipped() {
		o.Note = "Print less to see the rest."
	}
	return o
}
