package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"tcserve/chat"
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
		reply, err := t.step(ctx, request, t.showProse())
		if err != nil {
			return err
		}
		reply.Calls = nil // No tools were offered.
		source, found := program.Extract(reply.Text)
		if !found {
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

// showProse shows a reply up to its program. It holds back backticks that may be the start of the fence.
func (t *turn) showProse() func(string) {
	held, fenced := "", false
	return func(piece string) {
		if !fenced {
			var prose string
			text := held + piece
			if prose, _, fenced = strings.Cut(text, "```"); !fenced && strings.HasSuffix("\n"+strings.TrimRight(text, "`"), "\n") {
				prose = strings.TrimRight(text, "`")
			}
			if held = text[len(prose):]; prose != "" {
				t.showText(prose)
			}
		}
		if fenced {
			t.options.Observe(WritingProgram)
		}
	}
}

func (t *turn) runProgram(ctx context.Context, source string) outcome {
	printed, results := &tool.Clipper{Room: t.room(1)}, &tool.Clipper{Room: t.room(1)}
	err := program.Run(ctx, source, functions(t.options.Tools), printed, func(call chat.Call) (string, error) {
		o := t.run(ctx, []chat.Call{call}, programRoom)[0]
		switch {
		case o.err != nil:
			return "", fmt.Errorf("%s: %s", call.Name, tool.Clip(strings.TrimPrefix(o.String(), "Error: "), t.room(2)))
		case o.Seen != nil:
			o.Seen()
		}
		if o.Note != "" && o.Text != "" { // The value is not all that there is.
			fmt.Fprintf(printed, "[%s: %s]\n", call.Name, o.Note)
		}
		fmt.Fprintln(results, o.String())
		return o.Text, nil
	})
	if printed.String() == "" && err == nil { // Models often forget to print.
		printed = results
	}
	o := outcome{Output: tool.Output{Text: printed.String()}, err: err}
	if printed.Clipped() {
		o.Note = "Print less to see the rest."
	}
	return o
}
