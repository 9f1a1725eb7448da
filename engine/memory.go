package engine

import (
	"errors"
	"runtime"

	"tcserve/engine/disk"
	"tcserve/engine/scheduler"
	"tcserve/llama"
)

const (
	gib = 1 << 30

	// The default window is the largest that fits, counting down in steps.
	largestWindow, agentWindow, smallestWindow, windowStep = 65536, 32768, 4096, 2048

	// systemShare of RAM, and at least systemBytes, is left to everything else on the machine.
	systemShare, systemBytes = 6, 2 * gib
	// computeBytes allows for llama.cpp's work buffers at our batch size.
	computeBytes = gib / 2
	// HeapBytes allows for the Go heap beside the cache: requests, grammars and state in transit.
	HeapBytes = disk.MaxPending + gib/4

	minCacheBytes, maxCacheBytes = gib / 4, 8 * gib
)

// A MemoryPlan divides the machine's memory. All but Window are in bytes.
type MemoryPlan struct {
	Window  int
	Weights int64
	Context int64 // Attention cells, the slots' other state, and work buffers.
	Cache   int64
	Allowed int64 // What the machine can spare; a Total above it may swap.
}

// Total returns the most that the process should ever hold.
func (p MemoryPlan) Total() int64 { return p.Weights + p.Context + p.Cache + HeapBytes }

// modelSizes are what a model needs, in bytes where they are int64.
type modelSizes struct {
	weights, perToken, perSlot int64
	trainedWindow              int
	layers                     scheduler.Layers
}

// planMemory chooses the window, and gives the cache what is left.
func planMemory(o Options, h hardware, m modelSizes) MemoryPlan {
	allowed := h.ram - max(h.ram/systemShare, systemBytes)
	if !h.unified {
		allowed += h.gpu
	}
	withWindow := func(window int) MemoryPlan {
		window = min(window, m.trainedWindow)
		context := int64(window+scheduler.SpareCells)*m.perToken + int64(o.Slots+1)*m.perSlot + computeBytes
		return MemoryPlan{Window: window, Weights: m.weights, Context: context, Cache: max(o.CacheBytes, minCacheBytes), Allowed: allowed}
	}
	fits := func(p MemoryPlan) bool {
		// Beyond what agents need, a larger window must leave the cache room for one like it.
		spare := int64(0)
		if p.Window > agentWindow {
			spare = agentWindow * m.perToken
		}
		return p.Total()+spare <= allowed && (h.gpu == 0 || p.Weights+p.Context <= h.gpu)
	}

	plan := withWindow(o.Window)
	if o.Window == 0 {
		for plan = withWindow(largestWindow); !fits(plan) && plan.Window > smallestWindow; {
			plan = withWindow(max(plan.Window-windowStep, smallestWindow))
		}
	}
	if o.CacheBytes >= 0 {
		plan.Cache = o.CacheBytes
	} else {
		plan.Cache = min(max(plan.Cache+allowed-plan.Total(), minCacheBytes), maxCacheBytes, h.ram/3)
	}
	return plan
}

// measure learns a model's sizes by computing one token and saving its state, which holds for every
// architecture. The pass also pages the weights in.
func (m *Model) measure(threads int) (sizes modelSizes, err error) {
	done := make(chan struct{})
	go func() {
		// The thread ends with the goroutine, and takes its OpenMP workers along.
		runtime.LockOSThread()
		defer close(done)
		sizes, err = m.measureHere(threads)
	}()
	<-done
	return sizes, err
}

func (m *Model) measureHere(threads int) (modelSizes, error) {
	ctx, err := m.llama.NewContext(llama.ContextOptions{Cells: 256, Sequences: 1, Batch: 32, Outputs: 1, Threads: threads})
	if err != nil {
		return modelSizes{}, err
	}
	defer ctx.Close()
	blank, blankErr := ctx.Save(0, true)
	if err := ctx.Process([]llama.Span{{Tokens: []int32{0}, Outputs: 1}}); err != nil {
		return modelSizes{}, err
	}
	whole, wholeErr := ctx.Save(0, false)
	partial, partialErr := ctx.Save(0, true)

	layers := m.layers()
	// Some models have partial state of a kind that llama.cpp does not name. It cannot be cut back.
	layers.Recurrent = layers.Recurrent || !layers.Sliding && len(partial) != len(blank) && len(partial) != len(whole)

	sizes := modelSizes{weights: m.llama.Size(), perToken: int64(len(whole)), trainedWindow: m.llama.TrainedWindow(), layers: layers}
	if layers.NeedSnapshots() {
		sizes.perToken, sizes.perSlot = int64(len(whole)-len(partial)), int64(len(partial))
		if !layers.Recurrent {
			sizes.perSlot *= int64(m.llama.SlidingWindow() + scheduler.Batch/2)
		}
	}
	return sizes, errors.Join(blankErr, wholeErr, partialErr)
}
