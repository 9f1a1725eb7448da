package engine

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tcserve/engine/cache"
	"tcserve/engine/disk"
	"tcserve/engine/scheduler"
	"tcserve/internal/testmodel"
	"tcserve/llama"
	"tcserve/turn"
	"tcserve/vocab"
)

var shapes = map[string]testmodel.Shape{"hybrid": testmodel.KeenHybrid, "attention": testmodel.Attention, "sliding": testmodel.Sliding}

func forEachShape(t *testing.T, test func(*testing.T, *rig)) {
	t.Helper()
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, shape)) })
	}
}

// A rig is a scheduler on a real model, with jobs made of tokens and not of chat.
type rig struct {
	t     *testing.T
	model *Model
	// These may be changed before start.
	window, slots int
	cacheBytes    int64
	dir           string
	wrap          func(scheduler.Device) scheduler.Device

	*scheduler.Scheduler
	store    *disk.Store
	computed atomic.Int64
}

func newRig(t *testing.T, shape testmodel.Shape) *rig {
	t.Helper()
	model, err := loadModel(ModelOptions{Path: testmodel.Path(t, testmodel.Spec{Shape: shape})}, llama.ModelOptions{})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, model: model, window: 4096, slots: 3, cacheBytes: 64 << 20}
	t.Cleanup(func() {
		r.stop()
		model.close()
	})
	return r
}

// start starts the scheduler, or restarts it.
func (r *rig) start() {
	r.t.Helper()
	r.stop()
	var stored []disk.Key
	var err error
	if r.dir != "" {
		if r.store, stored, err = disk.Open(disk.Options{Dir: r.dir, MaxBytes: 64 << 20, MaxAge: time.Hour}, "rig"); err != nil {
			r.t.Fatal(err)
		}
	}
	layers := r.model.layers()
	r.Scheduler, err = scheduler.Start(scheduler.Config{
		Slots: r.slots, Window: r.window, Batch: fullBatch, Layers: layers, Vocab: r.model.Vocab,
		Cache: cache.New(cache.Options{MaxBytes: r.cacheBytes, Snapshots: layers.NeedSnapshots(), Store: r.store, Stored: stored}),
		Open: func() (scheduler.Device, error) {
			d, err := r.model.openDevice(Options{Slots: r.slots, Threads: 1}, MemoryPlan{Window: r.window, Batch: fullBatch})
			if r.wrap != nil {
				d = r.wrap(d)
			}
			return counting{d, &r.computed}, err
		},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	r.computed.Store(0)
}

func (r *rig) stop() {
	if r.Scheduler != nil {
		r.Close()
	}
	if r.store != nil {
		r.store.Close()
	}
	r.Scheduler, r.store = nil, nil
}

// inPretendTime starts the scheduler and runs a test on synctest's clock. A pass that sleeps then
// lasts until every request on its way has reached the scheduler, however busy the machine is.
func (r *rig) inPretendTime(test func()) {
	r.t.Helper()
	synctest.Test(r.t, func(t *testing.T) {
		r.t = t
		defer r.stop()
		r.start()
		test()
	})
}

// ask runs a prompt to the end of the given reply, and returns how many tokens were computed meanwhile.
func (r *rig) ask(prompt, reply []vocab.Token, boundaries ...turn.Boundary) int {
	r.t.Helper()
	before := r.computed.Load()
	if _, err := r.Run(r.t.Context(), scheduler.Job{Prompt: prompt, Boundaries: boundaries, Writer: &reciter{reply: reply}}); err != nil {
		r.t.Error(err)
	}
	return int(r.computed.Load() - before)
}

// askTogether is ask for several prompts at once.
func (r *rig) askTogether(reply []vocab.Token, prompts ...[]vocab.Token) int {
	before := r.computed.Load()
	var wg sync.WaitGroup
	for _, prompt := range prompts {
		wg.Go(func() { r.ask(prompt, reply) })
	}
	wg.Wait()
	return int(r.computed.Load() - before)
}

// coldLogits computes what follows each of a sequence's last few tokens in a fresh context.
func (r *rig) coldLogits(tokens []vocab.Token, last int) [][]float32 {
	r.t.Helper()
	ctx, err := r.model.llama.NewContext(llama.ContextOptions{Cells: len(tokens), Sequences: 1, Batch: 256, Outputs: 256, Threads: 1})
	if err != nil {
		r.t.Fatal(err)
	}
	defer ctx.Close()
	var rows [][]float32
	for start := 0; start < len(tokens); start += 256 {
		end := min(start+256, len(tokens))
		outputs := min(max(end-(len(tokens)-last), 0), end-start)
		if err := ctx.Process([]llama.Span{{Position: start, Tokens: tokens[start:end], Outputs: outputs}}); err != nil {
			r.t.Fatal(err)
		}
		for row := end - start - outputs; row < end-start; row++ {
			rows = append(rows, sampleOf(ctx.Logits(row)))
		}
	}
	return rows
}

// sampleOf keeps enough of a row of logits to tell it from another.
func sampleOf(logits []float32) []float32 { return slices.Clone(logits[1000:1256]) }

// distance returns the size of the difference between two rows, relative to the second.
func distance(a, b []float32) float64 {
	var difference, size float64
	for i := range b {
		difference += float64((a[i] - b[i]) * (a[i] - b[i]))
		size += float64(b[i] * b[i])
	}
	return math.Sqrt(difference / size)
}

// noise returns n arbitrary text tokens.
func noise(random *rand.Rand, n int) []vocab.Token {
	tokens := make([]vocab.Token, n)
	for i := range tokens {
		tokens[i] = 1000 + random.Int32N(40000)
	}
	return tokens
}

type counting struct {
	scheduler.Device
	tokens *atomic.Int64
}

func (c counting) Process(spans []scheduler.Span) error {
	err := c.Device.Process(spans)
	for _, s := range spans {
		if err == nil {
			c.tokens.Add(int64(len(s.Tokens) - s.From))
		}
	}
	return err
}

// watching calls a function before each batch, on the decode loop.
type watching struct {
	scheduler.Device
	watch func([]scheduler.Span) error
}

func (w watching) Process(spans []scheduler.Span) error {
	if err := w.watch(spans); err != nil {
		return err
	}
	return w.Device.Process(spans)
}

func (r *rig) watch(watch func([]scheduler.Span) error) {
	r.wrap = func(d scheduler.Device) scheduler.Device { return watching{d, watch} }
}

// A reciter writes a fixed reply, and keeps the logits that it was shown.
type reciter struct {
	reply  []vocab.Token
	drafts bool
	// forced reports whether the token at an index of the reply comes without being sampled.
	forced func(index int) bool
	// cancel, if set, is called in place of finishing.
	cancel context.CancelFunc

	said int
	seen map[int][]float32 // By the index of the token that they were for.
}

func (r *reciter) Begin() ([]vocab.Token, bool) { return r.say(r.said) }

func (r *reciter) Next(logits []float32) ([]vocab.Token, bool) {
	if r.seen == nil {
		r.seen = map[int][]float32{}
	}
	r.seen[r.said] = sampleOf(logits)
	return r.say(r.said + 1)
}

func (r *reciter) say(end int) ([]vocab.Token, bool) {
	for r.forced != nil && end < len(r.reply) && r.forced(end) {
		end++
	}
	tokens := r.reply[r.said:end]
	if r.said = end; r.cancel != nil && end > len(r.reply)/2 {
		r.cancel()
	}
	return tokens, end == len(r.reply)
}

func (r *reciter) WantsDrafts() bool              { return r.drafts }
func (r *reciter) Admits(guess []vocab.Token) int { return len(guess) }
