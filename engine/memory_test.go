package engine

import (
	"math"
	"strings"
	"testing"

	"tcserve/engine/scheduler"
	"tcserve/internal/testmodel"
	"tcserve/llama"
)

// Qwen3.5's published sizes, at Q4_K_M.
var (
	qwen9B  = modelSizes{weights: 5420 << 20, perToken: 32 << 10, perSlot: 50 << 20, width: 4096, heads: 16, trainedWindow: 262144}
	qwen27B = modelSizes{weights: 15600 << 20, perToken: 64 << 10, perSlot: 150 << 20, width: 5120, heads: 24, trainedWindow: 262144}
)

func machine(t *testing.T, ramGiB int64, others ...llama.Device) Options {
	t.Helper()
	h, err := describeHardware(append(others, llama.Device{Kind: llama.CPU, Memory: ramGiB * gib}), -1, math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	return Options{Hardware: h, Slots: 4, CacheBytes: -1, Attention: llama.Attention{KeyType: "f16", ValueType: "f16"}}
}

func TestPlanMemory(t *testing.T) {
	small := modelSizes{weights: 1800 << 20, perToken: 192 << 10, width: 2048, trainedWindow: 8192}
	tiny := modelSizes{weights: 20 << 20, perToken: 1 << 10, width: 64, trainedWindow: 8192}
	mac := func(ram, workingSetMiB int64) Options {
		return machine(t, ram, llama.Device{Kind: llama.IntegratedGPU, Memory: workingSetMiB << 20})
	}
	worker := llama.Device{Kind: llama.Worker, Memory: 12 * gib}

	for _, c := range []struct {
		name                 string
		host                 Options
		model                modelSizes
		asked, window, batch int
		says                 string
	}{
		{"9B on 16 GB", mac(16, 10922), qwen9B, 0, 65536, 512, ""},
		{"27B on 24 GB", mac(24, 18186), qwen27B, 0, 24576, 256, "q8_0 it would be 38,912"},
		{"27B on 24 GB with the GPU limit raised", mac(24, 20480), qwen27B, 0, 32768, 512, ""},
		{"27B on 48 GB", mac(48, 36864), qwen27B, 0, 65536, 512, ""},
		{"27B on 16 GB", mac(16, 10922), qwen27B, 0, 4096, 256, "a file of up to 9.3 GiB would fit"},
		{"27B on 16 GB anyway", mac(16, 10922), qwen27B, 4096, 4096, 256, "a smaller model"},
		{"27B on a 24 GB card", machine(t, 16, llama.Device{Kind: llama.DiscreteGPU, Memory: 24 * gib}), qwen27B, 0, 65536, 512, ""},
		{"27B on a 12 GB card", machine(t, 32, llama.Device{Kind: llama.DiscreteGPU, Memory: 12 * gib}), qwen27B, 0, 4096, 256, "--n-gpu-layers"},
		{"27B on two workers", machine(t, 8, worker, worker), qwen27B, 0, 65536, 512, ""},
		{"a window that was asked for", mac(24, 18186), qwen27B, 131072, 131072, 256, "--ctx-size 24576"},
		{"more than the model was trained for", machine(t, 24), small, 32768, 8192, 512, ""},
		{"a small machine", machine(t, 2), tiny, 0, 8192, 512, ""},
	} {
		o := c.host
		o.Window = c.asked
		plan := planMemory(o, c.model)
		says := advise(o, c.model, plan)
		if err := refuseIfTooLarge(o, plan); err != nil {
			says = err.Error()
		}
		t.Logf("%s: window %d, batch %d, cache %s, total %s", c.name, plan.Window, plan.Batch, size(plan.Cache), size(plan.Total()))
		if plan.Window != c.window || plan.Batch != c.batch || plan.Cache < minCacheBytes || !strings.Contains(says, c.says) || (says == "") != (c.says == "") {
			t.Errorf("%s: got %+v and %q", c.name, plan, says)
		}
	}
}

func TestMoreLayersThanTheModelHasMeansAll(t *testing.T) {
	devices := []llama.Device{{Kind: llama.CPU, Memory: 24 * gib}, {Kind: llama.IntegratedGPU, Memory: 16 * gib}}
	for asked, want := range map[int]int64{-1: 16 * gib, 99: 16 * gib, 40: 20 * gib, 0: 20 * gib} {
		if h, err := describeHardware(devices, asked, math.MaxInt64); err != nil || h.holding(64).ForModel() != want {
			t.Errorf("%d layers: got %+v, %v", asked, h, err)
		}
	}
}

func TestSeveralModelsShareTheCacheBudget(t *testing.T) {
	o := machine(t, 48)
	o.OtherModels = 1
	if both := planMemory(o, qwen9B).share(o.Hardware) + planMemory(o, qwen27B).share(o.Hardware); both > 1 {
		t.Errorf("together they take %.2f of the machine", both)
	}
}

func TestMeasureFindsEachShapesLayers(t *testing.T) {
	for shape, want := range map[testmodel.Shape]scheduler.Layers{
		testmodel.Attention: {}, testmodel.Hybrid: {Recurrent: true}, testmodel.Sliding: {Sliding: true},
	} {
		sizes, err := newRig(t, shape).model.measure(llama.Attention{}, 1)
		if err != nil || sizes.layers != want || sizes.perToken <= 0 || (sizes.perSlot > 0) != want.NeedSnapshots() {
			t.Errorf("%v: got %+v, %v; want %+v", shape, sizes, err, want)
		}
	}
}
