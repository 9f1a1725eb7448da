package e2e

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tcserve/internal/testmodel"
)

var soakLength = flag.Duration("soak-for", 0, "how long the soak lasts; by default, until each kind of visit has been made")

var soakModel = testmodel.Spec{Shape: testmodel.KeenHybrid}

const (
	soakClients = 32
	// The window is small enough that running requests outgrow it together, and are parked.
	soakWindow = 1536
	// Before so many visits a server is still warming up, and its memory is only logged.
	settledVisits = 2000
)

// A crowd is the clients of one server process.
type crowd struct {
	*server
	*syllabus
	t   *testing.T
	web *http.Client

	running sync.WaitGroup
	over    chan struct{} // Closed to send the clients home.
	killed  atomic.Bool
	dealt   atomic.Int64
	clogs   atomic.Int64
	waited  atomic.Int64 // By the latest visit that read a reply.

	mu              sync.Mutex
	counts          map[string]int
	lowestAgreement float64
	longestWait     time.Duration
}

// TestSoak is run for a long time with go test ./e2e -run Soak -soak-for 20m -timeout 1h -v.
// With GOFLAGS=-race the server has the race detector too.
func TestSoak(t *testing.T) {
	syllabus, dir := newSyllabus(t), filepath.Join(t.TempDir(), "prompts")
	gather := func() *crowd {
		s := start(t, soakModel, "--ctx-size", fmt.Sprint(soakWindow), "--cache-dir", dir, "--cache-ram", "1", "--cache-disk", "4")
		s.follow(t, syllabus.script)
		web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: soakClients}, Timeout: patience + longestStall}
		return &crowd{server: s, syllabus: syllabus, t: t, web: web, over: make(chan struct{}), counts: map[string]int{}, lowestAgreement: 1}
	}

	before := gather()
	before.run("before the kill", func() {
		before.killed.Store(true)
		before.kill()
	})

	after := gather()
	idle := after.gauge("go_goroutines")
	after.run("after the kill", func() {})
	after.web.CloseIdleConnections()
	const lazilyStarted = 3
	after.await(t, fmt.Sprintf("the goroutines to fall back to %.0f", idle), func() bool { return after.gauge("go_goroutines") <= idle+lazilyStarted })
	t.Logf("goroutines: %.0f at the start, %.0f at the end", idle, after.gauge("go_goroutines"))
}

// run keeps the clients busy for half of the soak, and calls finish while they still are.
func (c *crowd) run(title string, finish func()) {
	deck := newDeck()
	for range soakClients {
		c.running.Go(func() { c.visit(deck) })
	}
	var resident []float64
	var settled bool
	began := time.Now()
	func() {
		defer c.running.Wait()
		defer close(c.over)
		for !c.t.Failed() && (time.Since(began) < *soakLength/2 || int(c.dealt.Load()) < len(deck)) {
			time.Sleep(100 * time.Millisecond)
			resident = append(resident, c.gauge("process_resident_memory_bytes")/(1<<20))
		}
		settled = c.dealt.Load() >= settledVisits // After a kill, refused visits add up quickly.
		finish()
	}()

	log := c.log()
	c.t.Logf("%s, %s: %v", title, time.Since(began).Round(time.Second), c.counts)
	c.t.Logf("lowest agreement with a cold run %.2f; longest wait %s; %d prompts read from disk",
		c.lowestAgreement, c.longestWait.Round(time.Millisecond), strings.Count(log, "read from disk"))
	if at := regexp.MustCompile(`DATA RACE|panic|ERROR|outcome=failed`).FindStringIndex(log); at != nil {
		c.t.Errorf("the server's log has:\n%.6000s", log[at[0]:])
	}
	if c.checkFlat(resident, settled); c.t.Failed() {
		c.t.FailNow()
	}
}

func (c *crowd) visit(deck []visit) {
	for {
		select {
		case <-c.over:
			return
		default:
		}
		number := int(c.dealt.Add(1))
		v, began := deck[number%len(deck)], time.Now()
		v.number = number
		c.record(v, v.act(c, v))

		c.mu.Lock()
		c.longestWait = max(c.longestWait, time.Since(began))
		c.mu.Unlock()
		if v.name == "replies" {
			c.waited.Store(int64(time.Since(began)))
		}
	}
}

// pace is about how long a request now takes, with its time in the queue.
func (c *crowd) pace() time.Duration { return time.Duration(c.waited.Load()) }

func (c *crowd) record(v visit, err error) {
	if _, broken := errors.AsType[brokenError](err); broken && c.killed.Load() {
		v.name = "cut off by the kill"
	} else if err != nil {
		c.t.Errorf("visit %d (%s on %s, streamed: %t): %v", v.number, v.name, v.dialect.name, v.stream, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[v.name]++
}

func (c *crowd) noteAgreement(share float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lowestAgreement = min(c.lowestAgreement, share)
}

func (c *crowd) gauge(name string) float64 {
	response, err := c.web.Get(c.url + "/metrics")
	if err != nil {
		c.t.Fatalf("%v; the log ends in:\n%s", err, c.log()[max(0, len(c.log())-6000):])
	}
	body, err := readBody(response, http.StatusOK)
	must(c.t, err)
	_, rest, _ := strings.Cut(body, "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	must(c.t, err)
	return value
}

// checkFlat compares medians, because memory swings with every collection.
func (c *crowd) checkFlat(samples []float64, settled bool) {
	var fifths []float64
	for fifth := range slices.Chunk(samples, len(samples)/5+1) {
		fifths = append(fifths, slices.Sorted(slices.Values(fifth))[len(fifth)/2])
	}
	c.t.Logf("resident MiB in each fifth: %.0f", fifths)
	if settled && fifths[len(fifths)-1] > 1.1*fifths[len(fifths)/2] {
		c.t.Error("memory grew by over a tenth after the middle fifth")
	}
}
