package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/process"
	"tcserve/internal/agent/tool"
)

// drainTimeout bounds the wait for output that a daemon, which has left the command's session, holds open.
const drainTimeout = 2 * time.Second

func (w *Workspace) prepareShell(arguments chat.JSON) (tool.Action, error) {
	command := arguments.Get("command").Text()
	if strings.TrimSpace(command) == "" {
		return tool.Action{}, errors.New("the command is empty")
	}
	return tool.Action{
		Approval: tool.Approval{Risks: []tool.Risk{tool.Shell}, Verb: "Run", Subject: command},
		Run: func(ctx context.Context, room int) (tool.Output, error) {
			printed := &tool.Clipper{Room: room}
			err := w.runShell(ctx, command, printed)
			output := tool.Output{Text: printed.String()}
			if printed.Clipped() {
				output.Note = "For the rest, pipe the command through grep, head or tail, or send it to a file and read that."
			} else if output.Text == "" && err == nil {
				output.Note = "The command succeeded and printed nothing."
			}
			return output, err
		},
	}, nil
}

// runShell leaves nothing running, whether the command ends, times out or is cancelled.
func (w *Workspace) runShell(ctx context.Context, command string, out io.Writer) error {
	shell, err := exec.LookPath("bash") // Models write bash, and Debian's sh is not.
	if err != nil {
		shell = "/bin/sh"
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	cmd := exec.Command(shell, "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.root, writer, writer
	running, err := process.Start(cmd)
	writer.Close()
	if err != nil {
		return err
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(out, reader) // Only the deadline can fail it.
	}()
	select {
	case <-running.Exited():
		err = running.Err()
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-time.After(w.timeout):
		err = fmt.Errorf("the command timed out after %s and was stopped", w.timeout)
	}
	running.Kill()
	_ = reader.SetReadDeadline(time.Now().Add(drainTimeout)) // Pipes support it.
	<-drained
	return err
}
