package program

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

const (
	fileName = "program"
	// maxMessage bounds what a print or an error makes the parent hold.
	maxMessage = 1 << 20
	// prelude has what Python programs expect and Starlark lacks.
	prelude = `
def sum(items, start=0):
    for item in items:
        start += item
    return start

def round(x, digits=0):
    scaled = x * float("1e%d" % digits)
    whole = int((scaled + 0.5) // 1)
    if whole - scaled == 0.5:
        whole -= whole % 2
    return float("%de%d" % (whole, -digits)) if digits else whole
`
)

// likePython allows what Starlark forbids only for the sake of build files.
var likePython = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// Work is the worker's main function. It runs the one program that comes on standard input.
func Work() error {
	go enforceLimits()
	parent := jsontext.NewDecoder(os.Stdin, chat.Lenient)
	var j job
	if err := json.UnmarshalDecode(parent, &j); err != nil {
		return err
	}
	done := report{Done: true}
	if err := execute(j, parent); err != nil {
		done.Error = tool.Clip(explain(err), maxMessage>>10)
	}
	send(os.Stdout, done)
	return nil
}

// awaitingCall is held while a tool runs or the user is asked, so that watching costs the program no time.
var awaitingCall sync.Mutex

// enforceLimits counts CPU time, so that a program's fate does not depend on the machine's load.
func enforceLimits() {
	debug.SetMaxStack(maxMemory / 4)
	debug.SetMemoryLimit(maxMemory / 2) // So that garbage does not count.
	for range time.Tick(5 * time.Millisecond) {
		if err := checkLimits(); err != nil {
			send(os.Stdout, report{Error: err.Error()})
			os.Exit(1)
		}
	}
}

func checkLimits() error {
	awaitingCall.Lock()
	defer awaitingCall.Unlock()
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
		return errMemory
	}
	var used syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &used) == nil && time.Duration(used.Utime.Nano()+used.Stime.Nano()) > maxCPU {
		return fmt.Errorf("the program computed for more than %s", maxCPU)
	}
	return nil
}

func execute(j job, parent *jsontext.Decoder) error {
	thread := &starlark.Thread{
		Print: func(_ *starlark.Thread, text string) {
			send(os.Stdout, report{Print: tool.Clip(text, maxMessage) + "\n"})
		},
		OnMaxSteps: func(thread *starlark.Thread) { thread.Cancel(fmt.Sprintf("more than %d steps", maxSteps)) },
	}
	thread.SetMaxExecutionSteps(maxSteps)
	names, err := starlark.ExecFileOptions(likePython, thread, "prelude", prelude, nil)
	if err != nil {
		return err
	}
	names["json"] = jsonModule
	for _, f := range j.Functions {
		names[f.Name] = f.builtin(parent)
	}
	source, err := expandFStrings(j.Source)
	if err != nil {
		return err
	}
	_, err = starlark.ExecFileOptions(likePython, thread, fileName, source, names)
	return err
}

// explain gives an error the line of the program on which it happened.
func explain(err error) string {
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		for i := range failure.CallStack {
			if at := failure.CallStack.At(i).Pos; at.Filename() == fileName {
				return fmt.Sprintf("line %d: %s", at.Line, failure.Msg)
			}
		}
	}
	return strings.Replace(err.Error(), fileName+":", "line ", 1)
}

func (f Function) builtin(parent *jsontext.Decoder) *starlark.Builtin {
	return starlark.NewBuiltin(f.Name, func(thread *starlark.Thread, _ *starlark.Builtin, positional starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		arguments, err := f.arguments(thread, positional, named)
		if err != nil {
			return nil, err
		}
		awaitingCall.Lock()
		defer awaitingCall.Unlock()
		send(os.Stdout, report{Call: &chat.Call{Name: f.Tool, Arguments: arguments}})
		var result string
		if err := json.UnmarshalDecode(parent, &result); err != nil || !f.Lines {
			return starlark.String(result), err
		}
		var lines []starlark.Value
		for line := range strings.Lines(result) {
			lines = append(lines, starlark.String(strings.TrimSuffix(line, "\n")))
		}
		return starlark.NewList(lines), nil
	})
}

func (f Function) arguments(thread *starlark.Thread, positional starlark.Tuple, named []starlark.Tuple) (string, error) {
	if len(positional) > len(f.Parameters) {
		return "", fmt.Errorf("too many arguments for %s", f.Signature())
	}
	var pairs []starlark.Tuple
	for i, value := range positional {
		pairs = append(pairs, starlark.Tuple{starlark.String(f.Parameters[i]), value})
	}
	object := chat.NewObject()
	for _, pair := range append(pairs, named...) {
		name, _ := starlark.AsString(pair[0])
		encoded, err := starlark.Call(thread, jsonModule.Members["encode"], pair[1:], nil)
		if err != nil {
			return "", err
		}
		text, _ := starlark.AsString(encoded)
		value, err := chat.ParseJSON(text)
		if err != nil {
			return "", err
		}
		if !object.Get(name).IsZero() {
			return "", fmt.Errorf("%s got %s twice", f.Name, name)
		}
		object = object.With(name, value)
	}
	return object.String(), nil
}
