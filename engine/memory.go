package engine

import (
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/dustin/go-humanize"

	"tcserve/engine/disk"
	"tcserve/engine/scheduler"
)

const (
	gib = 1 << 30

	// The default window is the largest that fits, counting down in steps.
	largestWindow, agentWindow, smallestWindow, windowStep = 65536, 32768, 4096, 2048

	// Passes beyond fullBatch are no faster on Metal, need more memory and cannot be cancelled.
	fullBatch, leanBatch = 512, 256
	// workPerWidth is llama.cpp's work buffer for one token of a batch, by the width of a layer.
	// It takes about 100 bytes on the CPU.
	workPerWidth = 160

	// HeapBytes allows for the Go heap beside the caches: requests, grammars and state in transit.
	HeapBytes = disk.MaxPending + gib/4

	minCacheBytes, maxCacheBytes = gib / 4, 8 * gib
)

// A MemoryPlan divides the machine's memory. All but Window and Batch are in bytes.
type MemoryPlan struct {
	Window, Batch int

	Weights int64
	Context int64 // Attention cells, the slots' other state, and work buffers.
	Cache   int64
}

// Total returns the most that a process with this one model should ever hold.
func (p MemoryPlan) Total() int64 { return p.Weights + p.Context + p.Cache + HeapBytes }

// share returns the part of the hardware that the plan takes, which is over 1 if it does not fit.
func (p MemoryPlan) share(h Hardware) float64 {
	ofAll := float64(p.Total()-HeapBytes) / float64(max(h.Spare-HeapBytes, 1))
	return max(ofAll, float64(p.Weights+p.Context)/float64(h.ForModel()))
}

// planMemory chooses the window and the batch, and gives the cache what is left. It plans as if no
// other model were loaded, so that a model's window is the same at every load.
func planMemory(o Options, m modelSizes) MemoryPlan {
	plan := largestFit(o, m, fullBatch)
	if lean := largestFit(o, m, leanBatch); plan.Window < min(lean.Window, agentWindow) || plan.share(o.Hardware) > 1 {
		plan = lean
	}
	if o.CacheBytes >= 0 {
		plan.Cache = o.CacheBytes
	} else {
		left := min(plan.Cache+o.Hardware.Spare-plan.Total(), maxCacheBytes, o.Hardware.ram/3)
		plan.Cache = max(left/int64(1+o.OtherModels), minCacheBytes)
	}
	return plan
}

// largestFit returns the plan with the window that was asked for, or else the largest that fits.
func largestFit(o Options, m modelSizes, batch int) MemoryPlan {
	withWindow := func(window int) MemoryPlan {
		window = min(window, m.trainedWindow)
		cells := int64(window + scheduler.SpareCells)
		work := workPerWidth*int64(m.width) + 4*cells // The second is the attention mask.
		if o.Attention.Flash == "off" {
			work += 4 * cells * int64(m.heads)
		}
		context := cells*m.perToken + int64(o.Slots+1)*m.perSlot + int64(batch)*work
		return MemoryPlan{Window: window, Batch: batch, Weights: m.weights, Context: context, Cache: max(o.CacheBytes, minCacheBytes)}
	}
	fits := func(p MemoryPlan) bool {
		// Beyond what agents need, a larger window must leave the cache room for one like it.
		if p.Window > agentWindow {
			p.Cache += agentWindow * m.perToken
		}
		return p.share(o.Hardware) <= 1
	}
	if o.Window != 0 {
		return withWindow(o.Window)
	}
	plan := withWindow(largestWindow)
	for !fits(plan) && plan.Window > smallestWindow {
		plan = withWindow(max(plan.Window-windowStep, smallestWindow))
	}
	return plan
}

// refuseIfTooLarge stops a load that is sure to swap, unless the user has chosen the window.
func refuseIfTooLarge(o Options, p MemoryPlan) error {
	room := o.Hardware.ForModel()
	if o.Window != 0 || p.Weights+p.Context <= room {
		return nil
	}
	remedy := "choose a window with --ctx-size to load this one anyway"
	if p.Total() <= o.Hardware.Spare {
		remedy = "leave some layers to the CPU with --n-gpu-layers"
	}
	return fmt.Errorf("the model needs at least %s and this machine can give it %s; a file of up to %s would fit, or %s",
		size(p.Weights+p.Context), size(room), size(max(room-max(p.Context, room/8), 0)), remedy)
}

// advise says what would fit better, or returns "" if the plan leaves nothing to wish for.
func advise(o Options, m modelSizes, p MemoryPlan) string {
	chosen := o.Window == 0
	o.Window, o.CacheBytes = 0, -1
	if p.share(o.Hardware) > 1 {
		advice := fmt.Sprintf("this machine can spare %s and may swap", size(o.Hardware.Spare))
		if fit := planMemory(o, m); fit.share(o.Hardware) <= 1 {
			return fmt.Sprintf("%s; --ctx-size %d --cache-ram %d would fit", advice, fit.Window, fit.Cache>>20)
		}
		return advice + "; a smaller model would not"
	}
	if chosen && p.Window < min(agentWindow, m.trainedWindow) && o.Attention.KeyType == "f16" && o.Attention.ValueType == "f16" {
		m.perToken = m.perToken * 17 / 32 // A block of 32 numbers takes 34 bytes in place of 64.
		return fmt.Sprintf("memory limits the window; with --cache-type-k q8_0 --cache-type-v q8_0 it would be %s tokens",
			humanize.Comma(int64(planMemory(o, m).Window)))
	}
	return ""
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

var cacheBudgets struct {
	sync.Mutex
	sum int64
}

// budgetCache tells the collector how the caches' budgets have changed. They are most of the heap,
// which it would otherwise let double.
func budgetCache(change int64) {
	cacheBudgets.Lock()
	defer cacheBudgets.Unlock()
	cacheBudgets.sum += change
	debug.SetMemoryLimit(cacheBudgets.sum + HeapBytes)
}
