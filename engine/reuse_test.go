package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tcserve/engine/scheduler"
	"tcserve/internal/testmodel"
	"tcserve/turn"
	"tcserve/vocab"
)

// end is the shortest reply: its one token is sampled and never computed.
var end = []vocab.Token{1000}

func text(seed uint64, n int) []vocab.Token { return noise(rand.New(rand.NewPCG(seed, 1)), n) }

func wantComputed(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s computed %d tokens, want %d", what, got, want)
	}
}

func TestAToolLoopComputesOnlyItsResults(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.start()
		prompt, reply := text(0, 600), text(1, 20)
		wantComputed(t, "the first step", r.ask(prompt, reply), 600+19)
		for step := range uint64(3) {
			r.ask(text(10+step, 200), end) // A side request comes between.
			prompt = slices.Concat(prompt, reply, text(20+step, 100))
			wantComputed(t, "a later step", r.ask(prompt, reply), 1+100+19)
		}
	})
}

func TestPromptsBranchAtTheirBoundaries(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.start()
		tools, system := text(0, 700), text(1, 300)
		r.ask(slices.Concat(tools, system, text(2, 100)), end, turn.Boundary{At: 700, Kind: turn.AfterTools}, turn.Boundary{At: 1000, Kind: turn.AfterSystem})
		wantComputed(t, "a new session", r.ask(slices.Concat(tools, system, text(3, 50)), end), 50)
		wantComputed(t, "another tool", r.ask(slices.Concat(tools, text(4, 80), system), end), 380)

		if got := r.ask(slices.Concat(tools, system[:200], text(5, 100)), end); got > 200 {
			t.Errorf("another project computed %d tokens, of which 100 are its own", got)
		}
		wantComputed(t, "a branch seen before", r.ask(slices.Concat(tools, system[:200], text(6, 100)), end), 100)
	})
}

func TestTheEndOfTheSystemTextOutlivesMemory(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.dir = t.TempDir()
	r.start()
	opening := text(0, 2000)
	r.ask(slices.Concat(opening, text(1, 100)), end, turn.Boundary{At: 2000, Kind: turn.AfterSystem})
	r.start()
	wantComputed(t, "a new session", r.ask(slices.Concat(opening, text(2, 30)), end), 30)
}

func TestANewTaskAfterTheSameLongContextCostsLittle(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.start()
	opening := text(0, 2000)
	r.ask(slices.Concat(opening, text(1, 30)), end, turn.Boundary{At: 300, Kind: turn.AfterSystem}, turn.Boundary{At: 2028, Kind: turn.Kept})
	wantComputed(t, "a second session", r.ask(slices.Concat(opening, text(2, 30)), end), 194)
}

func TestRewritingTheNewestMessageOfAColdHistoryCostsOnlyThat(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.start()
		history := text(0, 1500)
		r.ask(slices.Concat(history, text(1, 300)), end, turn.Boundary{At: 1500, Kind: turn.BeforeQuestion}, turn.Boundary{At: 1798, Kind: turn.Kept})
		wantComputed(t, "the new wording", r.ask(slices.Concat(history, text(2, 40)), end), 40)
	})
}

func TestAPromptThatKeepsComingCostsOneToken(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.start()
		prompt := text(0, 40)
		r.ask(prompt, text(1, 20))
		r.ask(prompt, text(2, 20))
		wantComputed(t, "the third time", r.ask(prompt, end), 1)
	})
}

func TestRequestsThatArriveTogetherShareOnePrefill(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.watch(slowPasses) // All have arrived before the prefix is done.
		shared := text(0, 2000)
		prompts := [][]vocab.Token{slices.Concat(shared, text(1, 30)), slices.Concat(shared, text(2, 30)), slices.Concat(shared, text(3, 30))}
		r.inPretendTime(func() { wantComputed(t, "three subagents", r.askTogether(end, prompts...), 2000+3*30) })
	})
}

func TestACancelledRequestKeepsItsPrefill_R51(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		r.watch(func(spans []scheduler.Span) error {
			if spans[0].From > 0 {
				cancel()
			}
			return nil
		})
		r.start()
		prompt := text(0, 2000)
		if _, err := r.Run(ctx, scheduler.Job{Prompt: prompt, Writer: &reciter{reply: end}}); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want it cancelled", err)
		}
		wantComputed(t, "the cancelled request", int(r.computed.Load()), 1024)
		r.ask(text(1, 100), end)
		wantComputed(t, "sending it again", r.ask(prompt, end), 2000-1024)
	})
}

func TestSideRequestsDoNotEvictALongConversation(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.cacheBytes, r.slots = 3<<20, 1
		r.start()
		long := text(0, 3000)
		r.ask(long, end)
		for i := range uint64(60) {
			r.ask(text(1+i, 200), end)
		}
		if r.ask(slices.Concat(text(1, 200), text(99, 10)), end) == 10 {
			t.Error("the oldest side request is still cached, so the budget was never tried")
		}
		wantComputed(t, "the conversation", r.ask(slices.Concat(long, text(100, 10)), end), 10)
	})
}

func TestARestartKeepsThePrefixAndADamagedFileIsAMiss_R33(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.dir = t.TempDir()
		r.start()
		prompt := text(0, 1500)
		r.ask(prompt, end)
		r.start()
		prompt = slices.Concat(prompt, text(1, 10))
		wantComputed(t, "resuming", r.ask(prompt, end), 10)

		r.stop()
		files, _ := filepath.Glob(filepath.Join(r.dir, "*"))
		for _, name := range files {
			content, _ := os.ReadFile(name)
			content[len(content)-20] ^= 1
			if err := os.WriteFile(name, content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		r.start()
		wantComputed(t, "resuming from damaged files", r.ask(prompt, end), len(prompt))
	})
}

func TestAReplyInOddTokensIsReusedWhenItComesBackAsText(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.start()
		tokens := func(s string) []vocab.Token { return r.model.Tokenize(s, false) }
		prompt, rest := text(0, 100), text(1, 60)
		r.ask(prompt, slices.Concat(tokens(" we"), tokens("ather"), rest))
		wantComputed(t, "the next step", r.ask(slices.Concat(prompt, tokens(" weather"), rest, text(2, 30)), end), 1+30)
	})
}

func TestAnOddTokenAtTheEndOfAReplyDoesNotCostItsSnapshot(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.start()
	tokens := func(s string) []vocab.Token { return r.model.Tokenize(s, false) }
	prompt, start, rest := text(0, 100), text(1, 200), text(2, 5)
	r.ask(prompt, slices.Concat(start, tokens(" we"), tokens("ather"), rest), turn.Boundary{At: 99, Kind: turn.BeforeReply})
	wantComputed(t, "the next step", r.ask(slices.Concat(prompt, start, tokens(" weather"), rest, text(3, 30)), end), 1+30)
}

func TestIdleTimeComputesTheNextPromptAndThenRests(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.start()
		start := text(0, 300)
		prompt, next := slices.Concat(start, text(1, 200)), slices.Concat(start, text(2, 400))
		r.ask(prompt, end, turn.Boundary{At: 300, Kind: turn.Kept})
		r.Anticipate(prompt, next, true)
		for deadline := time.Now().Add(time.Minute); r.computed.Load() < 900 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(600 * time.Millisecond)
		wantComputed(t, "the request and idle time", int(r.computed.Load()), 500+400)
		wantComputed(t, "the follow-up", r.ask(slices.Concat(next, text(3, 20)), end), 20)
	})
}

func TestEveryRequestMayUseTheWholeWindow(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.window = 1024
		r.start()
		// They fit together at first, and outgrow the pool as they write.
		reply := text(9, 700)
		wantComputed(t, "parking and resuming", r.askTogether(reply, text(0, 250), text(1, 250), text(2, 250)), 3*(250+699))
	})
}

func TestALongPrefillDoesNotFreezeAStream(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	together := 0
	r.watch(func(spans []scheduler.Span) error {
		if len(spans) == 2 {
			together++
		}
		return slowPasses(spans)
	})
	r.inPretendTime(func() {
		var wg sync.WaitGroup
		wg.Go(func() { r.ask(text(0, 10), text(1, 300)) })
		synctest.Wait() // The stream is in its first pass.
		r.ask(text(2, 3000), end)
		wg.Wait()
	})
	if together < 3000/fullBatch {
		t.Errorf("the stream got a token in only %d of the prefill's passes", together)
	}
}

func TestStoppingKeepsConversationsThatHaveLeftTheirSlots(t *testing.T) {
	forEachShape(t, func(t *testing.T, r *rig) {
		r.dir = t.TempDir()
		r.start()
		first, reply := text(0, 300), text(1, 20)
		r.ask(first, reply)
		r.ask(text(2, 300), reply)
		r.start()
		wantComputed(t, "the first one's next step", r.ask(slices.Concat(first, reply, text(3, 10)), end), 1+10)
	})
}

func TestStoppingKeepsAPromptWhoseReplyDoesNotComeBack(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.dir = t.TempDir()
	r.watch(slowPasses)
	finished, running, beforeReply := text(0, 300), text(1, 300), turn.Boundary{At: 298, Kind: turn.BeforeReply}
	r.inPretendTime(func() {
		r.ask(finished, text(2, 100), beforeReply)
		job := scheduler.Job{Prompt: running, Boundaries: []turn.Boundary{beforeReply}, Writer: &reciter{reply: text(3, 500)}}
		go r.Run(r.t.Context(), job) //nolint:errcheck // Stopping fails it.

		time.Sleep(100 * time.Millisecond) // Well into the reply, on the pretend clock.
		r.start()
		wantComputed(r.t, "a next step without the thought", r.ask(slices.Concat(finished[:298], text(4, 10)), end), 10)
		wantComputed(r.t, "a retry", r.ask(running, end), 2)
	})
}

func TestMoreOddTokensThanThereIsRoomForCostOnlyTheLastReply(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.start()
	tokens := func(s string) []vocab.Token { return r.model.Tokenize(s, false) }
	odd, usual := slices.Repeat(slices.Concat(tokens(" we"), tokens("ather")), 70), slices.Repeat(tokens(" weather"), 70)
	prompt := text(0, 100)
	for step := range uint64(6) {
		got := r.ask(prompt, slices.Concat(odd, end), turn.Boundary{At: len(prompt) - 1, Kind: turn.BeforeReply})
		if most := 2*len(odd) + 2 + 100; got > most {
			t.Errorf("step %d computed %d tokens, want at most %d", step, got, most)
		}
		prompt = slices.Concat(prompt, usual, end, text(1+step, 100))
	}
}

func TestAReminderAtTheEndOfEachPromptDoesNotCostTheStepBefore(t *testing.T) {
	r := newRig(t, testmodel.Hybrid)
	r.start()
	history := text(0, 100)
	for step := range uint64(5) {
		history = slices.Concat(history, text(10+step, 400))
		prompt := slices.Concat(history, text(20+step, 40+5*int(step)))
		got := r.ask(prompt, end, turn.Boundary{At: len(prompt) - 2, Kind: turn.BeforeReply})
		// The second prompt is the first to show the habit.
		if most := 400 + 60 + 64; step >= 2 && got > most {
			t.Errorf("step %d computed %d tokens, want at most %d", step, got, most)
		}
	}
}
