package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// A server is one contestant: a program and its flags.
type server struct {
	name    string
	command []string
	env     []string
	files   string // The start of the paths of its logs.
	idles   bool   // It works during pauses. For the others, pauses are skipped.

	url  string
	pid  int
	stop func() // Ends the process and waits for it.
}

// start returns once the server is ready.
func (s *server) start(ctx context.Context) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(s.files+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()

	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, s.command[0], append(s.command[1:], "--port", port)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), s.env...), log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	if err := cmd.Start(); err != nil {
		cancel()
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // An early exit shows as a failed request.
		close(exited)
	}()
	s.url, s.pid, s.stop = "http://127.0.0.1:"+port, cmd.Process.Pid, func() { cancel(); <-exited }

	for s.fetch(ctx, "/health", nil, new(any)) != nil {
		select {
		case <-exited:
			return fmt.Errorf("%s did not start; see %s", s.name, log.Name())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// startAll starts servers, or none of them.
func startAll(ctx context.Context, servers ...*server) (stop func(), err error) {
	stop = func() {
		for _, s := range servers {
			s.stop()
		}
	}
	for i, s := range servers {
		if err := s.start(ctx); err != nil {
			servers = servers[:i]
			stop()
			return nil, err
		}
	}
	return stop, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

// abilities are what llama-server makes of a model.
type abilities struct {
	Build    string      `json:"build_info"`
	EOS      string      `json:"eos_token"`
	endless  map[int]int // A logit bias that bans it.
	Template struct {
		Tools bool `json:"supports_tools"`
	} `json:"chat_template_caps"`
	Defaults struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"`
}

// probe starts llama-server just to ask about the model.
func (s *server) probe(ctx context.Context) (a abilities, err error) {
	if err := s.start(ctx); err != nil {
		return a, err
	}
	defer s.stop()
	if err := s.fetch(ctx, "/props", nil, &a); err != nil {
		return a, err
	}
	var end struct {
		Tokens []int `json:"tokens"`
	}
	if err = s.fetch(ctx, "/tokenize", map[string]any{"content": a.EOS}, &end); len(end.Tokens) == 1 {
		a.endless = map[int]int{end.Tokens[0]: -100}
	}
	return a, err
}

// tokenize asks llama-server for the tokens of a request's prompt.
func (s *server) tokenize(ctx context.Context, r request) ([]int, error) {
	var out struct {
		Prompt string `json:"prompt"`
		Tokens []int  `json:"tokens"`
	}
	if err := s.fetch(ctx, "/apply-template", r, &out); err != nil {
		return nil, err
	}
	err := s.fetch(ctx, "/tokenize", map[string]any{"content": out.Prompt, "add_special": true}, &out)
	return out.Tokens, err
}
