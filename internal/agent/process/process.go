// Package process runs programs that cannot outlive this one, even if it is killed.
//
// Each runs in a session of its own. So it cannot reach the terminal, Ctrl-C does not reach it, and
// its children can be found and ended with it.
package process

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// watcherScript reads a process group, and waits for its input to close, which the kernel sees to however
// this process ends. Linux's signal on a parent's death would reach no grandchild, and macOS has none.
const watcherScript = `read -r group || exit; read -r _; kill -TERM "-$group" && sleep 2 && kill -KILL "-$group"`

// strayTimeout bounds the wait for output that a daemon holds open.
const strayTimeout = 5 * time.Second

// A Process is a running program and all that it starts.
type Process struct {
	command *exec.Cmd
	exited  chan struct{}
	err     error
	kill    func() bool
}

// Start starts a command. The caller must call Kill or Stop, also after it has exited.
func Start(command *exec.Cmd) (*Process, error) {
	lifeline, dismiss, err := startWatcher()
	if err != nil {
		return nil, err
	}
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setsid: true}, strayTimeout
	if err := command.Start(); err != nil {
		dismiss()
		return nil, err
	}
	fmt.Fprintln(lifeline, command.Process.Pid)
	p := &Process{command: command, exited: make(chan struct{})}
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	p.kill = sync.OnceValue(func() bool {
		killed := killSession(command.Process.Pid)
		dismiss()
		<-p.exited
		return killed
	})
	return p, nil
}

func startWatcher() (lifeline io.Writer, dismiss func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", watcherScript, "tcserve-watcher")
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if lifeline, err = watcher.StdinPipe(); err == nil {
		err = watcher.Start()
	}
	return lifeline, func() {
		_ = watcher.Process.Kill() // Neither step can fail in a way that matters.
		_ = watcher.Wait()
	}, err
}

// Exited is closed once the program itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err waits for the program to end, and says how it did.
func (p *Process) Err() error {
	<-p.exited
	return p.err
}

// Kill ends the program and its children at once, and reports whether any was still running.
func (p *Process) Kill() bool { return p.kill() }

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
func killSession(leader int) (killed bool) {
	_ = unix.Kill(-leader, unix.SIGSTOP) // Here and below, the process may have exited.
	stopped := map[int]bool{}
	for grew := true; grew; {
		grew = false
		for pid, parent := range parents() {
			if session, _ := unix.Getsid(pid); !stopped[pid] && (session == leader || stopped[parent]) {
				signalWithGroup(pid, unix.SIGSTOP)
				stopped[pid], grew = true, true
			}
		}
	}
	for pid := range stopped {
		signalWithGroup(pid, unix.SIGKILL)
	}
	_ = unix.Kill(-leader, unix.SIGKILL)
	return len(stopped) > 0
}

// signalWithGroup also reaches a child that the process is in the middle of forking, which no listing shows yet.
func signalWithGroup(pid int, signal unix.Signal) {
	if group, err := unix.Getpgid(pid); err == nil && group > 1 { // Kill gives 0 and -1 other meanings.
		_ = unix.Kill(-group, signal)
	}
	_ = unix.Kill(pid, signal)
}
