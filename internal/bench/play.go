package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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

// newAgent fits the day to the model, and says how it will be played.
func (o options) newAgent(w io.Writer, model abilities) agent {
	scale := min(o.scale, float64(model.Defaults.Window)/longestPrompt)
	pause := time.Duration(float64(o.pause) * scale)
	a := agent{day: newDay(o.seed, scale), pause: pause, scripted: o.scripted(), prompted: !model.Template.Tools, endless: model.endless}
	a.day = a.day[:min(cmp.Or(o.scenes, len(a.day)), len(a.day))]

	fmt.Fprintf(w, "Seed %d, scale %.2f, pauses of %.0f s. Best flags: %s.\n", o.seed, scale, pause.Seconds(), cmp.Or(o.bestFlags, "not run"))
	if a.prompted {
		fmt.Fprintln(w, "The template has no tools, so both servers get tools and results as text.")
	}
	if o.speed > 0 {
		a.pause = time.Duration(float64(pause) / o.speed)
		fmt.Fprintf(w, "A replay paced as a 27B on an M4, run %g times faster and scaled back.\n", o.speed)
		fmt.Fprintf(w, "States move at %g GB/s. tcserve keeps %d MiB of them in memory, and llama-server its default.\n", bandwidth/1e9, o.cacheMiB)
	}
	return a
}

func (o options) playDay(ctx context.Context, w io.Writer, servers []*server, a agent) error {
	if a.scripted {
		if err := prepareReplay(ctx, o.dir, a.day, o.speed, servers); err != nil {
			return err
		}
	}
	var needed []float64
	var all []figures
	for _, s := range servers {
		if err := s.start(ctx); err != nil {
			return err
		}
		p, err := a.play(ctx, s)
		if err == nil && needed == nil {
			needed, err = p.needed(ctx)
		}
		if s.stop(); err != nil {
			return err
		}
		f, err := p.figures(o.speed)
		if err != nil {
			return err
		}
		all = append(all, f)
	}
	a.report(w, needed, all)
	return nil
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
		sleep(ctx, p.pause)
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
