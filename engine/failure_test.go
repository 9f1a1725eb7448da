package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"tcserve/engine/scheduler"
	"tcserve/internal/testmodel"
	"tcserve/llama"
)

func TestAFailedPassRebuildsTheContextAndKeepsTheCache(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	broken := errors.New("out of memory")
	var healthWhileOpening []error
	r.wrap = func(d scheduler.Device) scheduler.Device {
		if r.Scheduler != nil {
			healthWhileOpening = append(healthWhileOpening, r.Health())
		}
		return watching{d, func(spans []scheduler.Span) error {
			if len(spans[0].Tokens) == 666 {
				return broken
			}
			return nil
		}}
	}
	r.start()
	prompt := text(0, 600)
	r.ask(prompt, end)
	if _, err := r.Run(t.Context(), scheduler.Job{Prompt: slices.Concat(prompt, text(1, 66)), Writer: &reciter{reply: end}}); !errors.Is(err, broken) {
		t.Errorf("got %v, want the device's failure", err)
	}
	wantComputed(t, "the next request", r.ask(slices.Concat(prompt, text(2, 10)), end), 10)
	if len(healthWhileOpening) != 1 || !errors.Is(healthWhileOpening[0], broken) || r.Health() != nil {
		t.Errorf("health was %v while rebuilding and is %v now", healthWhileOpening, r.Health())
	}
}

// brittle fails at everything while it is broken.
type brittle struct {
	scheduler.Device
	broken *atomic.Bool
}

var errBroken = errors.New("the device is gone")

func (b brittle) Process(spans []scheduler.Span) error {
	if b.broken.Load() {
		return errBroken
	}
	return b.Device.Process(spans)
}

func (b brittle) Save(slot int, partial bool) ([]byte, error) {
	if b.broken.Load() {
		return nil, errBroken
	}
	return b.Device.Save(slot, partial)
}

func TestRequestsFailAndDoNotHangWhileTheContextCannotBeRebuilt(t *testing.T) {
	r, broken := newRig(t, testmodel.Attention), new(atomic.Bool)
	r.wrap = func(d scheduler.Device) scheduler.Device { return brittle{d, broken} }
	r.start()
	broken.Store(true)
	for range 3 {
		if _, err := r.Run(t.Context(), scheduler.Job{Prompt: text(0, 5), Writer: &reciter{reply: end}}); !errors.Is(err, errBroken) || r.Health() == nil {
			t.Fatalf("got %v with health %v", err, r.Health())
		}
	}
}

func TestAFailingDiskCostsTheMemoryCacheNothing(t *testing.T) {
	r := newRig(t, testmodel.Attention)
	sizes, err := r.model.measure(llama.Attention{}, 1)
	if err != nil {
		t.Fatal(err)
	}
	r.cacheBytes, r.slots, r.dir = 3300*sizes.perToken, 1, filepath.Join(t.TempDir(), "prompts")
	r.start()
	if err := os.Remove(r.dir); err != nil {
		t.Fatal(err)
	}
	long := text(0, 2600)
	for i := range uint64(13) {
		if r.ask(text(1+i, 400), end); i == 9 {
			r.ask(long, end)
		}
	}
	wantComputed(t, "the conversation", r.ask(slices.Concat(long, text(99, 10)), end), 10)
}

func TestTheMostSlotsFitTheOutputs(t *testing.T) {
	r := newRig(t, testmodel.Attention)
	r.slots = 64
	r.start()
	wantComputed(t, "a request", r.ask(text(0, 10), end), 10)
}

// sizing records the largest attention segment that is saved.
type sizing struct {
	scheduler.Device
	largest *atomic.Int64
}

func (s sizing) Save(slot int, partial bool) ([]byte, error) {
	state, err := s.Device.Save(slot, partial)
	if !partial {
		s.largest.Store(max(s.largest.Load(), int64(len(state))))
	}
	return state, err
}

func TestSegmentsHoldOnlyAttention(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		sizes, err := r.model.measure(llama.Attention{}, 1)
		largest := new(atomic.Int64)
		r.wrap = func(d scheduler.Device) scheduler.Device { return sizing{d, largest} }
		r.start()
		r.ask(text(0, 100), end)
		if r.stop(); err != nil || largest.Load() == 0 || largest.Load() > 110*sizes.perToken {
			t.Errorf("100 tokens of %d bytes took %d; %v", sizes.perToken, largest.Load(), err)
		}
	})
}
