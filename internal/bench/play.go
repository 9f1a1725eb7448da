package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"
)

// An agent is the client that plays a day.
type agent struct {
	day      []scene
	pause    time.Duration
	scripted bool        // The model says the script. Otherwise what it says goes into the history.
	prompted bool        // The template has no tools, so tools, calls and results are sent as text.
	endless  map[int]int // Keeps an unscripted model from ending its turn.
}

// A playing is a day played against one server.
type playing struct {
	agent
	server *server
	waits  []interval // By scene.

	mu      sync.Mutex
	results map[*exchange]result
}

type interval struct{ start, end time.Time }

func (i interval) seconds() float64 { return i.end.Sub(i.start).Seconds() }

type result struct {
	reply message // As it goes into the history.
	usage usage
}

// play runs the day against a server that has been started.
func (a agent) play(ctx context.Context, s *server) (*playing, error) {
	p := &playing{agent: a, server: s, results: map[*exchange]result{}}
	for _, scene := range a.day {
		log.Printf("%s: %s", s.name, scene.name)
		if err := p.playScene(ctx, scene); err != nil {
			return nil, fmt.Errorf("%s, %q: %w; see %s.log", s.name, scene.name, err, s.files)
		}
	}
	return p, nil
}

func (p *playing) playScene(ctx context.Context, s scene) error {
	if !s.hurried && p.server.idles {
		select {
		case <-ctx.Done():
		case <-time.After(p.pause):
		}
	}
	if s.restart {
		p.server.stop()
		if err := p.server.start(ctx); err != nil {
			return err
		}
	}
	var lanes sync.WaitGroup
	errs := make([]error, len(s.lanes))
	start := time.Now()
	for i, lane := range s.lanes {
		lanes.Go(func() {
			for _, e := range lane {
				if errs[i] = p.exchange(ctx, e); errs[i] != nil {
					return
				}
			}
		})
	}
	lanes.Wait()
	p.waits = append(p.waits, interval{start, time.Now()})
	return errors.Join(errs...)
}

func (p *playing) exchange(ctx context.Context, e *exchange) error {
	answer, err := p.server.complete(ctx, p.request(e))
	if err != nil {
		return err
	}
	reply := answer.Choices[0].Message
	switch {
	case p.scripted && wire(reply) != wire(e.reply):
		return fmt.Errorf("the replay left its script: got %.600q, want %.600q", wire(reply), wire(e.reply))
	case p.prompted || len(e.reply.Calls) == 0:
		reply.Calls = nil
	case answer.Choices[0].Finish == "tool_calls":
		reply.Calls = reply.Calls[:1]
	default: // The day goes on as if the model had made its call.
		reply.Calls = e.reply.Calls
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.results[e] = result{reply, answer.Usage}
	return nil
}

func (p *playing) request(e *exchange) request {
	r := request{Tools: e.tools, Template: thinking(e.thinking && p.scripted), MaxTokens: 2000}
	if !p.scripted {
		// Rounding soon makes the servers' replies differ, so both must run to about the script's length.
		r.MaxTokens, r.LogitBias = len(wire(e.reply))/4, p.endless
	}
	system := e.system
	if p.prompted && len(e.tools) > 0 {
		r.Tools, system = nil, "You can call these tools:\n"+encode(e.tools)+"\n\n"+system
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for ; e != nil; e = e.after {
		before := p.results[e.after].reply
		input := message{Role: "user", Content: e.input}
		if len(before.Calls) > 0 {
			input.Role, input.CallID = "tool", before.Calls[0].ID
		}
		if r.Messages = append(r.Messages, input); e.after != nil {
			r.Messages = append(r.Messages, before)
		}
	}
	if system != "" {
		r.Messages = append(r.Messages, message{Role: "system", Content: system})
	}
	slices.Reverse(r.Messages)
	return r
}
