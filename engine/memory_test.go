package engine

import (
	"testing"

	"tcserve/engine/scheduler"
	"tcserve/internal/testmodel"
)

func TestPlanMemory(t *testing.T) {
	// Qwen3.5's published sizes, at Q4_K_M.
	qwen9B := modelSizes{weights: 5420 << 20, perToken: 32 << 10, perSlot: 50 << 20, trainedWindow: 262144}
	qwen27B := modelSizes{weights: 15600 << 20, perToken: 64 << 10, perSlot: 150 << 20, trainedWindow: 262144}
	small := modelSizes{weights: 1800 << 20, perToken: 192 << 10, trainedWindow: 8192}
	mac := func(ram, workingSet int64) hardware {
		return hardware{ram: ram * gib, gpu: workingSet << 20, unified: true}
	}

	for _, c := range []struct {
		name       string
		host       hardware
		model      modelSizes
		asked      int
		wantWindow int
		wantSafe   bool
	}{
		{"9B on 16 GB", mac(16, 10922), qwen9B, 0, 65536, true},
		{"27B on 24 GB", mac(24, 18186), qwen27B, 0, 18432, true},
		{"27B on 24 GB with the GPU limit raised", mac(24, 20480), qwen27B, 0, 32768, true},
		{"27B on 48 GB", mac(48, 36864), qwen27B, 0, 65536, true},
		{"27B on 16 GB", mac(16, 10922), qwen27B, 0, 4096, false},
		{"27B on a 24 GB card", hardware{ram: 16 * gib, gpu: 24 * gib}, qwen27B, 0, 65536, true},
		{"a window that was asked for", mac(24, 18186), qwen27B, 131072, 131072, false},
		{"a short model", hardware{ram: 24 * gib}, small, 0, 8192, true},
		{"more than the model was trained for", hardware{ram: 24 * gib}, small, 32768, 8192, true},
	} {
		plan := planMemory(Options{Slots: 4, Window: c.asked, CacheBytes: -1}, c.host, c.model)
		t.Logf("%s: window %d, cache %.1f GiB, total %.1f GiB", c.name, plan.Window, float64(plan.Cache)/gib, float64(plan.Total())/gib)
		if safe := plan.Total() <= plan.Allowed; plan.Window != c.wantWindow || safe != c.wantSafe || plan.Cache < minCacheBytes {
			t.Errorf("%s: got %+v, safe %t; want a window of %d, safe %t", c.name, plan, safe, c.wantWindow, c.wantSafe)
		}
	}
}

func TestMeasureFindsEachShapesLayers(t *testing.T) {
	for shape, want := range map[testmodel.Shape]scheduler.Layers{
		testmodel.Attention: {}, testmodel.Hybrid: {Recurrent: true}, testmodel.Sliding: {Sliding: true},
	} {
		sizes, err := newRig(t, shape).model.measure(1)
		if err != nil || sizes.layers != want || sizes.perToken <= 0 || (sizes.perSlot > 0) != want.NeedSnapshots() {
			t.Errorf("%v: got %+v, %v; want %+v", shape, sizes, err, want)
		}
	}
}
