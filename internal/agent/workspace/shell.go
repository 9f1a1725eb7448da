package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/process"
	"tcserve/internal/agent/tool"
)

// maxPipeBytes is the most that a pipe can hold.
const maxPipeBytes = 1 << 20

func (w *Workspace) prepareShell(arguments chat.JSON) (tool.Action, error) {
	command := arguments.Get("command").Text()
	if strings.TrimSpace(command) == "" {
		return tool.Action{}, errors.New("the command is empty")
	}
	return tool.Action{
		Approval: tool.Approval{Risks: []tool.Risk{tool.Shell}, Verb: "Run", Subject: command},
		Run: func(ctx context.Context, room int) (tool.Output, error) {
			printed := &tool.Clipper{Room: room}
			killed, err := w.runShell(ctx, command, printed)
			output := tool.Output{Text: printed.String()}
			if killed && err == nil {
				output.AddNote("What the command left running in the background has been killed.")
			}
			if printed.Clipped() {
				output.AddNote("For the rest, pipe the command through grep, head or tail, or send it to a file and read that.")
			}
			if output.Text == "" && output.Note == "" && err == nil {
				output.Note, output.Empty = "The command succeeded and printed nothing.", true
			}
			return output, err
		},
	}, nil
}

// runShell leaves nothing running, whether the command ends, times out or is cancelled.
func (w *Workspace) runShell(ctx context.Context, command string, out io.Writer) (killed bool, err error) {
	shell, err := exec.LookPath("bash") // Models write bash, and Debian's sh is not.
	if err != nil {
		shell = "/bin/sh"
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return false, err
	}
	defer reader.Close()
	cmd := exec.Command(shell, "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.root, process.Environ(w.KeptEnv...), writer, writer
	running, err := process.Start(cmd)
	writer.Close()
	if err != nil {
		return false, err
	}
	defer collect(reader, out)()
	select {
	case <-running.Exited():
		err = running.Err()
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-time.After(w.timeout):
		err = fmt.Errorf("the command timed out after %s and was stopped", w.timeout)
	}
	return running.Kill(), err
}

// collect copies from a pipe until finish is called, and then what the pipe still holds. It cannot wait
// for the end, since a daemon may keep the pipe open.
func collect(pipe *os.File, out io.Writer) (finish func()) {
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(out, pipe) }) // Only the deadline can fail it.
	return func() {
		_ = pipe.SetReadDeadline(time.Now()) // Pipes support it.
		copying.Wait()
		if raw, err := pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = io.CopyN(out, descriptor(fd), maxPipeBytes) }) // It fails once the pipe is empty.
		}
	}
}
