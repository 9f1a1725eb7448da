package pool

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tcserve/chat"
)

const loadTime = time.Minute

// A rig is a pool of pretend models, in a bubble's pretend time.
type rig struct {
	*Pool
	t *testing.T

	mu      sync.Mutex
	history []string
	broken  error
}

type pretend struct {
	chat.Runner
	name string
	rig  *rig
}

func (e pretend) Models() []chat.Model { return []chat.Model{{Name: e.name, Window: 99, Loaded: true}} }
func (e pretend) Health() error        { return nil }
func (e pretend) Close()               { e.rig.note("-" + e.name) }

func (e pretend) Prepare(context.Context, *chat.Request) (chat.Turn, error) { return nil, nil }

// withRig gives each of the models a, b and c the same share of memory.
func withRig(t *testing.T, share float64, idle time.Duration, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t}
		var models []Model
		for _, name := range []string{"a", "b", "c"} {
			models = append(models, Model{
				Listing: chat.Model{Name: name},
				Given:   "org/" + name,
				Answers: func(other string) bool { return other == name+".gguf" || strings.HasPrefix(other, "org/") },
				Open: func(ctx context.Context, reserve func(float64) error) (Engine, error) {
					if err := errors.Join(r.broken, reserve(share)); err != nil {
						return nil, err
					}
					select {
					case <-time.After(loadTime):
					case <-ctx.Done():
						return nil, ctx.Err()
					}
					r.note("+" + name)
					return pretend{name: name, rig: r}, nil
				},
			})
		}
		r.Pool = New(models, idle)
		defer r.Close()
		test(r)
	})
}

func (r *rig) note(event string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, event)
}

// begin starts a request, which lasts until end is called.
func (r *rig) begin(name string) (end func()) {
	ctx, end := context.WithCancel(r.t.Context())
	go r.Prepare(ctx, &chat.Request{Model: name}) //nolint:errcheck // The history shows what came of it.
	time.Sleep(2 * loadTime)
	return end
}

func (r *rig) use(names ...string) {
	for _, name := range names {
		r.begin(name)()
		time.Sleep(time.Second)
	}
}

func (r *rig) expect(history string) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.history, " "); got != history {
		r.t.Errorf("got %q, want %q", got, history)
	}
}

func TestLeastRecentlyUsedLeavesFirst(t *testing.T) {
	withRig(t, 0.4, 0, func(r *rig) {
		r.use("a", "b", "a", "c", "a", "b")
		r.expect("+a +b -b +c -c +b")
		want := []chat.Model{{Name: "a", Window: 99, Loaded: true}, {Name: "b", Window: 99, Loaded: true}, {Name: "c", Window: 99}}
		if got := r.Models(); !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestBusyModelOutlastsANewerOne(t *testing.T) {
	withRig(t, 0.4, 0, func(r *rig) {
		r.begin("a")
		r.use("b", "c")
		r.expect("+a +b -b +c")
	})
}

func TestLoadWaitsForRunningRequestsButNotLaterOnes(t *testing.T) {
	withRig(t, 2, 0, func(r *rig) {
		endA, endB := r.begin("a"), r.begin("b")
		r.begin("a")
		r.expect("+a")
		if got := r.Models(); !got[0].Loaded || got[0].Waiting != 2 || got[1].Loaded || got[1].Waiting != 1 {
			t.Errorf("got %+v", got)
		}
		endA()
		time.Sleep(time.Hour)
		r.expect("+a -a +b")
		endB()
		time.Sleep(time.Hour)
		r.expect("+a -a +b -b +a")
	})
}

func TestIdleModelIsUnloaded(t *testing.T) {
	withRig(t, 0.1, time.Hour, func(r *rig) {
		r.use("a")
		end := r.begin("a")
		time.Sleep(3 * time.Hour)
		end()
		time.Sleep(59 * time.Minute)
		r.expect("+a")
		time.Sleep(2 * time.Minute)
		r.expect("+a -a")
		r.use("a")
		r.expect("+a -a +a")
	})
}

func TestUnloadWaitsForRequestsAndALaterOneCallsItOff(t *testing.T) {
	withRig(t, 0.1, 0, func(r *rig) {
		unload := func(name string) {
			if m, err := r.Unload(name + ":latest"); m.Name != name || err != nil {
				t.Errorf("got %+v, %v", m, err)
			}
		}
		r.use("a")
		endB, endC := r.begin("b"), r.begin("c")
		unload("a")
		unload("a")
		unload("b")
		unload("c")
		r.expect("+a +b +c -a")
		r.use("c")
		endB()
		endC()
		r.expect("+a +b +c -a -b")
	})
}

func TestLoadOutlastsItsClientAndIsStillUnloaded(t *testing.T) {
	withRig(t, 0.1, loadTime/10, func(r *rig) {
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		if _, err := r.Prepare(ctx, &chat.Request{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Hour)
		r.expect("+a -a")
	})
}

func TestFailedLoadIsTriedAgain(t *testing.T) {
	withRig(t, 0.1, 0, func(r *rig) {
		r.broken = errors.New("gone")
		if err := r.Start(r.t.Context()); !errors.Is(err, r.broken) || r.Health() == nil {
			t.Errorf("got %v", err)
		}
		r.broken = nil
		if r.Start(r.t.Context()) == nil {
			t.Error("it was tried again at once")
		}
		time.Sleep(retryPause)
		if err := errors.Join(r.Start(r.t.Context()), r.Health()); err != nil {
			t.Error(err)
		}
	})
}

func TestCloseEndsAWaitForRoom(t *testing.T) {
	withRig(t, 1, time.Hour, func(r *rig) {
		r.begin("a")
		go func() {
			time.Sleep(time.Hour)
			r.Close()
		}()
		for _, name := range []string{"b", "a"} {
			if _, err := r.Prepare(r.t.Context(), &chat.Request{Model: name}); !errors.Is(err, errClosed) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		r.expect("+a -a")
	})
}

func TestFullQueueRefusesUntilARequestEnds(t *testing.T) {
	withRig(t, 1, 0, func(r *rig) {
		var end func()
		for range maxRequests {
			end = r.begin("a")
		}
		_, full := r.Prepare(r.t.Context(), &chat.Request{})
		end()
		synctest.Wait()
		if _, err := r.Prepare(r.t.Context(), &chat.Request{}); err != nil || !errors.Is(full, errFull) {
			t.Errorf("got %v, then %v", full, err)
		}
	})
}

func TestNames(t *testing.T) {
	withRig(t, 1, 0, func(r *rig) {
		for want, names := range map[string][]string{
			"a": {"", "local-model", "claude-haiku-4-5", "anthropic/claude-opus-5", "gpt-5.5", "gpt-4o-mini", "o4-mini", "gemini-3.5-flash-lite", "qwen3-coder-plus", "org/d"},
			"b": {"b", "b:latest", "b.gguf", "org/b"},
			"":  {"d", "gpt-oss:20b", "gemma4", "qwen3.5:9b", "qwen3-coder:30b", "olmo"},
		} {
			for _, name := range names {
				m, err := r.Find(name)
				if m.Name != want || want == "" && !strings.HasSuffix(err.Error(), "this server has a, b, c") {
					t.Errorf("%q reaches %q, %v; want %q", name, m.Name, err, want)
				}
			}
		}
	})
}
