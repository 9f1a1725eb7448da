package engine

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"tcserve/engine/scheduler"
	"tcserve/internal/testmodel"
	"tcserve/turn"
	"tcserve/vocab"
)

var days = flag.Int("days", 2, "how many seeded days the cache's property test lives through")

// tolerance is the relative difference allowed between two rows of logits. Another batch size
// takes other kernels, which moves a row by up to 6%; the wrong state moves it by over 100%.
const tolerance = 0.15

// A day is a seeded mix of everything that moves state: branches, requests that arrive together,
// a pool and a cache that are too small, cancellation, forced tokens, drafts, idle work and restarts.
type day struct {
	*rig
	random  *rand.Rand
	history [][]vocab.Token

	worst  float64
	totals scheduler.Report
	asked  int
}

// slowPasses makes every pass cost about the same, as on a large GPU, so that drafts pay.
func slowPasses([]scheduler.Span) error {
	time.Sleep(3 * time.Millisecond)
	return nil
}

func liveDay(r *rig, seed uint64) *day {
	d := &day{rig: r, random: rand.New(rand.NewPCG(seed, 0))}
	r.window, r.cacheBytes, r.dir = 1536, 1<<20, r.t.TempDir()
	d.history = [][]vocab.Token{noise(d.random, 400), noise(d.random, 700)}
	r.start()
	for range 14 {
		if d.random.IntN(5) == 0 {
			r.start()
		}
		d.round()
	}
	return d
}

func (d *day) round() {
	type request struct {
		scheduler.Job
		report scheduler.Report
	}
	requests := make([]request, max(1, d.random.IntN(7)-2))
	var wg sync.WaitGroup
	for i := range requests {
		ctx, cancel := context.WithCancel(d.t.Context())
		defer cancel()
		q := &requests[i]
		q.Job = d.job(cancel)
		wg.Go(func() {
			var err error
			if q.report, err = d.Run(ctx, q.Job); err != nil && !errors.Is(err, context.Canceled) {
				d.t.Error(err)
			}
		})
	}
	wg.Wait()

	for _, q := range requests {
		w := q.Writer.(*reciter)
		whole := slices.Concat(q.Prompt, w.reply[:w.said])
		for i, cold := range d.coldLogits(whole, w.said+1) {
			if seen := w.seen[i]; seen != nil {
				d.worst = max(d.worst, distance(seen, cold))
			}
		}
		if w.cancel != nil {
			// Measured costs decide how far a draft runs past a cancellation, and only the seed may shape a day.
			whole = whole[:len(q.Prompt)+len(w.reply)/2]
		}
		d.history = append(d.history, whole)
		d.asked += len(q.Prompt)
		d.totals.Cached += q.report.Cached
		d.totals.Drafted += q.report.Drafted
		d.totals.DraftsAccepted += q.report.DraftsAccepted
		d.totals.FromDisk = d.totals.FromDisk || q.report.FromDisk
	}
	if last := d.history[len(d.history)-1]; d.random.IntN(4) == 0 {
		next := slices.Concat(last[:len(last)/2], noise(d.random, 300))
		d.Anticipate(last, next, true)
		d.history = append(d.history, next)
		time.Sleep(time.Duration(240+d.random.IntN(60)) * time.Millisecond) // Before, during or after the idle work.
	}
}

func (d *day) job(cancel context.CancelFunc) scheduler.Job {
	base := d.history[len(d.history)-1-d.random.IntN(min(len(d.history), 5))]
	if d.random.IntN(2) == 0 || len(base) > 1000 {
		base = base[:d.random.IntN(min(len(base), 1000))]
	}
	prompt := slices.Concat(base, noise(d.random, 1+d.random.IntN(2)*d.random.IntN(400)))

	// The reply copies from the prompt and breaks off, so that drafts are right and wrong.
	var reply []vocab.Token
	for range 2 {
		from := d.random.IntN(len(prompt))
		reply = slices.Concat(reply, prompt[from:min(from+d.random.IntN(50), len(prompt))], noise(d.random, 2))
	}
	w := &reciter{reply: reply, drafts: true, forced: func(i int) bool { return reply[i]%7 == 0 }}
	if d.random.IntN(5) == 0 {
		w.cancel = cancel
	}
	boundaries := []turn.Boundary{{At: len(prompt) / 2, Kind: turn.AfterSystem}, {At: len(prompt) - 1, Kind: turn.Kept}}
	return scheduler.Job{Prompt: prompt, Boundaries: boundaries, Writer: w}
}

func TestLogitsMatchAColdRun(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.watch(slowPasses)
		var totals scheduler.Report
		for seed := range uint64(*days) {
			d := liveDay(r, seed)
			t.Logf("seed %d: worst distance %.4f; %d of %d prompt tokens cached; %d of %d drafted tokens accepted",
				seed, d.worst, d.totals.Cached, d.asked, d.totals.DraftsAccepted, d.totals.Drafted)
			if d.worst > tolerance {
				t.Errorf("seed %d: logits are %.3f away from a cold run's", seed, d.worst)
			}
			totals.Cached += d.totals.Cached
			totals.DraftsAccepted += d.totals.DraftsAccepted
			totals.Drafted += d.totals.Drafted
			totals.FromDisk = totals.FromDisk || d.totals.FromDisk
		}
		if totals.Cached == 0 || !totals.FromDisk || totals.DraftsAccepted == 0 || totals.DraftsAccepted == totals.Drafted {
			t.Errorf("the days did not try everything: %+v", totals)
		}
	})
}

// staleSnapshots restores the snapshot that was restored before, in place of the right one.
type staleSnapshots struct {
	scheduler.Device
	last *[]byte
}

func (s staleSnapshots) Restore(slot int, state []byte, partial bool) error {
	const blankSize, headerSize = 100, 64
	if partial && len(state) > blankSize {
		right := state
		if len(*s.last) == len(state) {
			state = slices.Concat(state[:headerSize], (*s.last)[headerSize:]) // At the right position.
		}
		*s.last = right
	}
	return s.Device.Restore(slot, state, partial)
}

func TestABrokenRestoreIsNoticed(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.wrap = func(d scheduler.Device) scheduler.Device { return staleSnapshots{d, new([]byte)} }
	d := liveDay(r, 0)
	if t.Logf("worst distance %.4f", d.worst); d.worst <= tolerance {
		t.Errorf("with stale snapshots the logits are still within %.3f of a cold run's", d.worst)
	}
}
