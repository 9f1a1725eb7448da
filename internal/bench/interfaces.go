package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sizes are a small input, and that input with each of its parts ten times as large.
var sizes = []struct {
	name                   string
	messages, tools, reply int
}{
	{"Small", 10, 4, 16},
	{"100 messages", 100, 4, 16},
	{"40 tools", 10, 40, 16},
	{"160 tokens of reply", 10, 4, 160},
}

// messageLength is in tokens.
const messageLength = 50

// interfaces times start-up, every route, and rest. On a tiny model the servers' own costs show.
func (o options) interfaces(ctx context.Context, w io.Writer, theirs, ours *server) error {
	if err := o.startUps(ctx, w, theirs, ours); err != nil {
		return err
	}
	stop, err := startAll(ctx, theirs, ours)
	if err != nil {
		return err
	}
	defer stop()
	if err := o.timeRoutes(ctx, w, theirs, ours); err != nil {
		return err
	}
	return idleCPU(ctx, w, theirs, ours)
}

func (o options) timeRoutes(ctx context.Context, w io.Writer, theirs, ours *server) error {
	type row struct {
		route
		stream bool
		cells  []string
	}
	var rows []*row
	for _, r := range routes {
		if rows = append(rows, &row{r, false, []string{r.name}}); r.generates {
			rows = append(rows, &row{r, true, []string{r.name + ", streamed"}})
		}
	}
	header := []string{"Route"}
	for _, size := range sizes { // Outermost, so that each history is computed once.
		log.Print(size.name)
		header = append(header, size.name)
		in := o.newInput(size.messages, size.tools, size.reply)
		for _, r := range rows {
			in.stream = r.stream
			o.seed++ // Or a row would find its questions in the cache, from the row before.
			cell, err := o.timeRoute(ctx, r.route, in, theirs, ours)
			if err != nil {
				return err
			}
			r.cells = append(r.cells, cell)
		}
	}

	fmt.Fprint(w, "\nMilliseconds for a new message after a cached history, medians: tcserve / llama-server = their ratio\n\n")
	fmt.Fprintf(w, "| %s |\n|---|%s\n", strings.Join(header, " | "), strings.Repeat("--:|", len(sizes)))
	for _, r := range rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(r.cells, " | "))
	}
	return nil
}

func (o options) newInput(messages, tools, reply int) input {
	w, in := writer{rand.New(rand.NewPCG(o.seed, 0)), 1}, input{reply: reply}
	for i := range tools {
		in.tools = append(in.tools, w.spareTool(i))
	}
	for i := range messages {
		in.messages = append(in.messages, message{Role: []string{"user", "assistant"}[i%2], Content: w.prose(messageLength)})
	}
	return in
}

func (o options) timeRoute(ctx context.Context, r route, in input, theirs, ours *server) (string, error) {
	measures := []measure{ours.latency(r, in)}
	if r.shared {
		measures = append(measures, theirs.latency(r, in))
	}
	times, err := o.alternate(ctx, o.repeats, measures...)
	if err != nil {
		return "", err
	}
	cell := fmt.Sprintf("%.1f", median(times[0]))
	if r.shared {
		cell += fmt.Sprintf(" / %.1f = %.2f", median(times[1]), median(sortedRatios(times[0], times[1])))
	}
	return cell, nil
}

// latency times a request in milliseconds. A random model now and then ends early, or writes what
// llama-server cannot parse; that is less work, so another request is timed in its place.
func (s *server) latency(r route, in input) measure {
	return func(ctx context.Context, w writer) (float64, error) {
		var failure error
		for range 10 {
			asked := in
			asked.messages = append(slices.Clip(in.messages), message{Role: "user", Content: w.prose(messageLength)})
			answer, seconds, err := s.send(ctx, r.pathFor(asked), r.body(asked))
			if failure = err; err == nil && r.generates && replyTokens(answer) != in.reply {
				failure = fmt.Errorf("%s wrote %d of %d tokens on %s", s.name, replyTokens(answer), in.reply, r.name)
			}
			if failure == nil {
				asked.reply = 1 // Or tcserve would prepare the reply's sequel while the other server is timed.
				_, _, err = s.send(ctx, r.pathFor(asked), r.body(asked))
				return 1000 * seconds, err
			}
		}
		return 0, failure
	}
}

var replyCount = regexp.MustCompile(`"(?:completion_tokens|output_tokens|candidatesTokenCount|eval_count)":(\d+)`)

// replyTokens reads the last usage in an answer of any API, streamed or not.
func replyTokens(answer []byte) (tokens int) {
	for _, match := range replyCount.FindAllSubmatch(answer, -1) {
		tokens, _ = strconv.Atoi(string(match[1])) // It is digits.
	}
	return tokens
}
