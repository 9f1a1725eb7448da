package connect

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"tcserve/internal/agent/process"
	"tcserve/internal/self"
)

// stopGrace lets the server write its cache to disk.
const stopGrace = 10 * time.Second

// start runs a server that only this session can use. It takes the user's TCSERVE_ variables, but for those
// that would open it to others or name other models.
func start(ctx context.Context, o Options) (*Connection, error) {
	executable, err := self.Path()
	if err != nil {
		return nil, err
	}
	log, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	key := cmp.Or(o.Key, rand.Text())
	command := exec.Command(executable, append([]string{"--model", o.Model, "--host", "127.0.0.1", "--port", "0"}, o.ServerFlags...)...)
	command.Env = append(os.Environ(), "TCSERVE_API_KEY="+key, "TCSERVE_ALIAS="+o.Alias) // Anyone can read arguments.
	command.Stderr = writer
	server, err := process.Start(command)
	writer.Close()
	if err != nil {
		log.Close()
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { server.Kill() })()
	url, err := awaitURL(log)
	go func() {
		_, _ = io.Copy(io.Discard, log) // Until the server ends.
		log.Close()
	}()
	var c *Connection
	if err == nil {
		c, err = Attach(ctx, Options{URL: url, Key: key})
	}
	if err != nil {
		server.Kill()
		return nil, err
	}
	c.Close = func() { server.Stop(stopGrace) }
	return c, nil
}

// awaitURL reads a server's log up to its address.
func awaitURL(log io.Reader) (string, error) {
	last := "it said nothing"
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "serving "); ok {
			return strings.TrimSpace(url), nil
		}
		last = strings.TrimPrefix(lines.Text(), "tcserve: ")
	}
	return "", errors.New("the server did not start: " + last)
}
