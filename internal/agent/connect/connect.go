// Package connect finds a server for a session, or starts one that ends with it.
package connect

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/process"
	"tcserve/internal/self"
)

// DefaultURL is where tcserve listens unless it is told otherwise.
const DefaultURL = "http://127.0.0.1:8080/v1"

const (
	answerTimeout = 10 * time.Second
	loadTimeout   = 10 * time.Minute
	retryInterval = 200 * time.Millisecond
	// stopGrace lets the server write its cache to disk.
	stopGrace = 10 * time.Second
)

// Options say which server and model are wanted.
type Options struct {
	URL, Key string // An empty URL means DefaultURL.
	// Model is one of the server's names, or a GGUF file. Empty takes the server's first.
	Model string
	// ServerFlags are for a server that has to be started.
	ServerFlags []string
}

// A Connection is a server that is ready.
type Connection struct {
	Client *llm.Client
	Model  llm.Model
	// Close stops the server, if it was started for this connection.
	Close func()
}

// Open uses the server at the URL if it has the model. Given a file, it starts a server if none
// answers, or if the one at the default URL has another model.
func Open(ctx context.Context, o Options) (*Connection, error) {
	url := o.URL
	if url == "" {
		url = DefaultURL
	}
	c, err := attach(ctx, llm.New(url, o.Key), o.Model)
	if err == nil || ctx.Err() != nil {
		return c, err
	}
	absent := errors.Is(err, llm.ErrUnreachable)
	_, missing := os.Stat(o.Model)
	switch {
	case missing == nil && (absent || o.URL == ""):
		return start(ctx, o)
	case absent && o.Model == "":
		return nil, fmt.Errorf("%w; start one, or name a model with --model FILE.gguf", err)
	case absent:
		return nil, fmt.Errorf("%w, and there is no file %s to start one with", err, o.Model)
	}
	return nil, err
}

func attach(ctx context.Context, client *llm.Client, name string) (*Connection, error) {
	models, err := Models(ctx, client)
	for deadline := time.Now().Add(loadTimeout); errors.Is(err, llm.ErrNotReady) && time.Now().Before(deadline); {
		time.Sleep(retryInterval)
		models, err = Models(ctx, client)
	}
	if err != nil {
		return nil, err
	}
	model := models[0]
	if name != "" {
		if model, err = llm.Find(models, name); err != nil {
			// tcserve names a model after its file.
			named, notNamed := llm.Find(models, strings.TrimSuffix(filepath.Base(name), ".gguf"))
			if notNamed != nil {
				return nil, err
			}
			model = named
		}
	}
	return &Connection{Client: client, Model: model, Close: func() {}}, nil
}

// Models lists a server's models, and gives up on one that does not answer.
func Models(ctx context.Context, client *llm.Client) ([]llm.Model, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("the server did not list its models within %s", answerTimeout))
	defer cancel()
	return client.Models(ctx)
}

func start(ctx context.Context, o Options) (*Connection, error) {
	executable, err := self.Path()
	if err != nil {
		return nil, err
	}
	log, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command := exec.Command(executable, append([]string{"--model", o.Model, "--port", "0"}, o.ServerFlags...)...)
	command.Stderr = writer
	server, err := process.Start(command)
	writer.Close()
	if err != nil {
		log.Close()
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { server.Kill() })()
	url, err := awaitURL(log)
	var c *Connection
	if err == nil {
		c, err = attach(ctx, llm.New(url, o.Key), "")
	}
	if err != nil {
		server.Kill()
		return nil, err
	}
	c.Close = func() { server.Stop(stopGrace) }
	return c, nil
}

// awaitURL reads a server's log up to its address, and then discards the rest as it comes.
func awaitURL(log *os.File) (string, error) {
	defer func() {
		go func() {
			_, _ = io.Copy(io.Discard, log) // Until the server ends.
			log.Close()
		}()
	}()
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/v1`)
	last := "it said nothing"
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url := address.FindString(lines.Text()); url != "" {
			return url, nil
		}
		last = strings.TrimPrefix(lines.Text(), "tcserve: ")
	}
	return "", errors.New("the server did not start: " + last)
}
