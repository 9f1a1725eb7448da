package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A visit is one thing that a client does.
type visit struct {
	name    string
	act     func(*crowd, visit) error
	dialect dialect
	stream  bool
	number  int // In the order of dealing.
}

// newDeck returns every act on every API, streamed and not, in a fixed disorder.
func newDeck() []visit {
	deck := []visit{{name: "stalls with a full socket", act: (*crowd).clog, dialect: responsesDialect, stream: true}}
	for _, d := range dialects {
		for _, stream := range []bool{false, true} {
			add := func(name string, act func(*crowd, visit) error) {
				deck = append(deck, visit{name: name, act: act, dialect: d, stream: stream})
			}
			add("replies", (*crowd).listen)
			add("replies", (*crowd).listen)
			add("stalls", (*crowd).stall)
			add("disconnects", (*crowd).hangUp)
			add("overflows", (*crowd).overflow)
			if d.whole.tool != "" {
				add("calls", (*crowd).call)
			}
		}
	}
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

// intN is the same for the same visit.
func (v visit) intN(n int) int { return rand.New(rand.NewPCG(uint64(v.number), uint64(n))).IntN(n) }

func (v visit) places() places {
	if v.stream {
		return v.dialect.streamed
	}
	return v.dialect.whole
}

func post(ctx context.Context, client *http.Client, url string, d dialect, q question) (*http.Response, error) {
	path, body := d.request(q)
	text, err := json.Marshal(body.with(fields{"model": "any"}))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return client.Do(request)
}

func readBody(response *http.Response, status int) (string, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", brokenError{err}
	}
	if response.StatusCode != status {
		return "", fmt.Errorf("got %s, want %d: %.500s", response.Status, status, body)
	}
	return string(body), nil
}

// A brokenError is a connection that failed or timed out. It is the only one that a kill excuses.
type brokenError struct{ error }

func (c *crowd) send(ctx context.Context, v visit, q question) (*http.Response, error) {
	q.stream = v.stream
	response, err := post(ctx, c.web, c.url, v.dialect, q)
	if err != nil {
		return nil, brokenError{err}
	}
	return response, nil
}

func (c *crowd) fetch(v visit, q question, status int) (string, error) {
	response, err := c.send(c.t.Context(), v, q)
	if err != nil {
		return "", err
	}
	return readBody(response, status)
}

func (c *crowd) pick(v visit) *lesson { return c.lessons[v.intN(len(c.lessons))] }

func (c *crowd) listen(v visit) error {
	l := c.pick(v)
	body, err := c.fetch(v, l.question, http.StatusOK)
	if err != nil {
		return err
	}
	return c.judge(v, l, body)
}

func (c *crowd) judge(v visit, l *lesson, body string) error {
	got := v.places().read(body)
	if got.text != l.text || !got.ended {
		return fmt.Errorf("got %q, want %q; the reply ends in %s", got.text, l.text, body[max(0, len(body)-500):])
	}
	// Messages has no log probabilities, but the state that it leaves is judged by those who resume it.
	if v.places().likeliest == "" {
		return nil
	}
	share := agreement(l.likeliest, got.likeliest)
	if c.noteAgreement(share); share < minAgreement {
		return fmt.Errorf("%.40q came from the wrong state: it has %.2f of a cold run's likeliest tokens", l.text, share)
	}
	return nil
}

// call has the model try a call that breaks the schema. The new system text keeps the cache evicting.
func (c *crowd) call(v visit) error {
	q := question{system: prose(fmt.Sprint("Ticket ", v.number), 5), turns: []string{fileCue}, schema: ticketSchema(v.number)}
	body, err := c.fetch(v, q, http.StatusOK)
	if err != nil {
		return err
	}
	got := v.places().read(body)
	if err := validate(string(q.schema), got.arguments); err != nil || got.tool != "file" || !got.ended {
		return fmt.Errorf("the call is invalid: %+v: %v", got, err) //nolint:errorlint // It may be nil.
	}
	return nil
}

func (c *crowd) overflow(v visit) error {
	body, err := c.fetch(v, question{system: "Read.", turns: []string{strings.Repeat("a ", soakWindow+v.intN(soakWindow))}}, http.StatusBadRequest)
	if err == nil && !strings.Contains(body, "prompt is too long") {
		return fmt.Errorf("the refusal is %s", body)
	}
	return err
}

// hangUp leaves before or during a long reply, with a prompt that others go on to use.
func (c *crowd) hangUp(v visit) error {
	q := c.pick(v).question
	q.turns = append([]string{q.turns[0], "Noted."}, c.long.turns...)
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	if !v.stream || v.intN(3) == 0 {
		// In the queue, while the prompt is read, or early in the reply, however fast the machine is.
		defer time.AfterFunc(c.pace()*time.Duration(v.intN(120))/100, cancel).Stop()
	}
	response, err := c.send(ctx, v, q)
	if err == nil {
		defer response.Body.Close()
		_, _ = io.CopyN(io.Discard, response.Body, 2000) // Past the events that open a stream.
	} else if ctx.Err() == nil {
		return err
	}
	return nil
}

func (c *crowd) stall(v visit) error { return c.readLater(v, c.pick(v)) }

// maxClogs keeps the megabytes that the server holds for such readers from growing with the machine's speed.
const maxClogs = 8

func (c *crowd) clog(v visit) error {
	if c.clogs.Add(1) > maxClogs {
		c.clogs.Add(-1)
		return c.stall(v)
	}
	return c.readLater(v, c.long)
}

// The server drops a reader that stalls for a minute.
const safeStall, longestStall = 50 * time.Second, 80 * time.Second

// readLater leaves a reply unread while its client goes on to the next visit.
func (c *crowd) readLater(v visit, l *lesson) error {
	response, err := c.send(c.t.Context(), v, l.question)
	if err != nil {
		return err
	}
	stalled := time.Now()
	c.running.Go(func() {
		select {
		case <-time.After(time.Duration(v.intN(int(longestStall)))):
		case <-c.over:
		}
		if l == c.long {
			defer c.clogs.Add(-1)
		}
		v.name = "stalled replies read whole"
		body, err := readBody(response, http.StatusOK)
		if _, broken := err.(brokenError); broken && time.Since(stalled) > safeStall { //nolint:errorlint // It is never wrapped.
			v.name, err = "stalled readers dropped", nil
		} else if err == nil {
			err = c.judge(v, l, body)
		}
		c.record(v, err)
	})
	return nil
}
