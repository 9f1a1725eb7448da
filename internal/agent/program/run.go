// Package program runs a model's Starlark programs, and has the grammar that keeps a model to that language.
//
// Starlark cannot bound its memory, nor stop in the middle of a built-in. So a program runs in a worker,
// which is this executable started with [WorkerCommand]. The worker can do nothing but compute, print,
// and ask its parent to make a call.
package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/internal/agent/process"
	"tcserve/internal/self"
)

// WorkerCommand is the argument on which an executable that calls [Run] must call [Work].
const WorkerCommand = "starlark-worker"

// The limits of one program.
const (
	maxSteps  = 10_000_000
	maxCalls  = 200
	maxMemory = 512 << 20
	maxCPU    = 10 * time.Second
)

var errMemory = fmt.Errorf("the program used more than %d MiB of memory", maxMemory>>20)

// The messages between parent and worker: one job, then any number of reports, the last of which is Done.
// The parent answers a report of a call with its result, as a string.
type (
	job struct {
		Source    string
		Functions []Function
	}
	report struct {
		Print string     `json:",omitempty"`
		Call  *chat.Call `json:",omitempty"`
		Done  bool       `json:",omitzero"`
		Error string     `json:",omitempty"`
	}
)

// Extract returns the program in a reply: its first code block that is Python or has no language.
func Extract(reply string) (source string, found bool) {
	parts := strings.Split("\n"+reply, "```")
	for i := 1; i < len(parts); i += 2 {
		language, _, _ := strings.Cut(parts[i], "\n")
		switch strings.TrimSpace(language) {
		case "python", "py", "starlark", "":
			rest := strings.Join(parts[i:], "```")[len(language):]
			// A fence in a string, as in a README that the program writes, ends nothing.
			blanked := lexeme.ReplaceAllStringFunc(rest, func(text string) string { return strings.Repeat(" ", len(text)) })
			blanked, _, _ = strings.Cut(blanked, "\n```")
			return strings.Trim(rest[:len(blanked)], "\r\n"), true
		}
	}
	return "", false
}

// Run runs a program, whose calls go to call. The first call that fails ends it.
func Run(ctx context.Context, source string, functions []Function, out io.Writer, call func(chat.Call) (string, error)) error {
	w, err := startWorker()
	if err != nil {
		return fmt.Errorf("the interpreter did not start: %w", err)
	}
	defer w.close()
	defer context.AfterFunc(ctx, func() { w.Kill() })()
	w.send(job{source, functions})
	for calls := 0; ; {
		r, err := w.receive()
		switch {
		case ctx.Err() != nil:
			return errors.New("the user interrupted the program")
		case err != nil:
			return err
		case r.Error != "":
			return errors.New(r.Error)
		case r.Done:
			return nil
		case r.Call == nil:
			fmt.Fprint(out, r.Print)
			continue
		}
		if calls++; calls > maxCalls {
			return fmt.Errorf("the program made more than %d calls", maxCalls)
		}
		result, err := call(*r.Call)
		if err != nil {
			return err
		}
		w.send(result)
	}
}

// A worker is the parent's end of the process.
type worker struct {
	*process.Process
	pipes   *process.Pipes
	reports *jsontext.Decoder
}

func startWorker() (*worker, error) {
	executable, err := self.Path()
	if err != nil {
		return nil, err
	}
	running, pipes, err := process.StartPiped(exec.Command(executable, WorkerCommand))
	if err != nil {
		return nil, err
	}
	return &worker{running, pipes, jsontext.NewDecoder(pipes.Output, chat.Lenient)}, nil
}

func (w *worker) close() {
	w.Kill()
	w.pipes.Close()
}

func (w *worker) send(message any) { send(w.pipes.Input, message) }

// send drops its error, because the next read says that the other end has gone.
func send(to io.Writer, message any) {
	text, _ := json.Marshal(message, chat.Lenient)
	_, _ = to.Write(append(text, '\n'))
}

func (w *worker) receive() (r report, err error) {
	if json.UnmarshalDecode(w.reports, &r) != nil {
		return r, errMemory // The runtime ends a worker whose stack or allocation is too large.
	}
	return r, nil
}
