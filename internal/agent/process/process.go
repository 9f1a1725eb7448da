// Package process runs programs that cannot outlive this one, even if it is killed.
//
// Each runs in a session of its own. So it cannot reach the terminal, Ctrl-C does not reach it, and
// its children can be found and ended with it.
package process

import (
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// watcherScript waits for its input to close, which the kernel sees to however this process ends.
// Linux's signal on a parent's death would reach no grandchild, and macOS has none.
const watcherScript = `read -r _; kill -TERM "-$1" && sleep 2 && kill -KILL "-$1"`

// A Process is a running program and all that it starts.
type Process struct {
	command *exec.Cmd
	exited  chan struct{}
	err     error
	end     func()
}

// Start starts a command. The caller must call Kill or Stop, also after it has exited.
func Start(command *exec.Cmd) (*Process, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.WaitDelay = time.Second // A stray child may hold the output open.
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, exited: make(chan struct{})}
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	dismiss, err := watch(command.Process.Pid)
	p.end = sync.OnceFunc(func() {
		killSession(command.Process.Pid)
		dismiss()
		<-p.exited
	})
	if err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func watch(group int) (dismiss func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", watcherScript, "tcserve-watcher", strconv.Itoa(group))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var lifeline io.Closer
	if lifeline, err = watcher.StdinPipe(); err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return func() {}, err
	}
	return func() {
		_ = watcher.Process.Kill() // Neither step can fail in a way that matters.
		_ = watcher.Wait()
		lifeline.Close()
	}, nil
}

// Exited is closed once the program itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err waits for the program to end, and says how it did.
func (p *Process) Err() error {
	<-p.exited
	return p.err
}

// Kill ends the program and its children at once.
func (p *Process) Kill() { p.end() }

// Stop asks the program to end, and kills what is left after the grace period.
func (p *Process) Stop(grace time.Duration) {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It may have exited.
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
	p.Kill()
}

// killSession kills a session's processes and their descendants, including those that have made a
// group or session of their own, as timeout(1) and setsid(1) do. Any of them may fork while they are
// being listed, so each is stopped when found, until a listing finds no more.
func killSession(leader int) {
	_ = unix.Kill(-leader, unix.SIGSTOP) // Here and below, the process may have exited.
	stopped := map[int]bool{}
	for grew := true; grew; {
		grew = false
		for pid, parent := range parents() {
			if session, _ := unix.Getsid(pid); !stopped[pid] && (session == leader || stopped[parent]) {
				_ = unix.Kill(pid, unix.SIGSTOP)
				stopped[pid], grew = true, true
			}
		}
	}
	for pid := range stopped {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	_ = unix.Kill(-leader, unix.SIGKILL)
}
