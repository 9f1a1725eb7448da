package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"tcserve/llama"
)

// A sixth of RAM is left to everything else, but at least systemBytes where that is under a third.
const systemShare, systemBytes = 6, 2 * gib

// Hardware is what models run on.
type Hardware struct {
	Backend string
	Spare   int64 // The memory that tcserve may fill, on all devices together.

	gpuLayers int
	remote    bool // Whether there are RPC workers.
	ram       int64
	gpu       int64 // What the devices other than the CPU have together.
	offloaded bool  // Whether they hold every layer.
}

// FindHardware connects to the RPC workers, if any, and describes all that a model will be spread
// over. A negative number of layers puts all of them on the GPU.
func FindHardware(gpuLayers int, workers []string) (Hardware, error) {
	for _, address := range workers {
		if err := addWorker(address); err != nil {
			return Hardware{}, err
		}
	}
	devices, err := llama.Devices()
	if err != nil {
		return Hardware{}, err
	}
	h, err := describeHardware(devices, gpuLayers, containerMemory())
	h.remote = len(workers) > 0
	return h, err
}

func describeHardware(devices []llama.Device, gpuLayers int, limit int64) (Hardware, error) {
	find := func(kind llama.DeviceKind) int {
		return slices.IndexFunc(devices, func(d llama.Device) bool { return d.Kind == kind })
	}
	if find(llama.CPU) < 0 {
		return Hardware{}, errors.New("llama.cpp's backends are not where they were when tcserve was built; build or install it again")
	}
	cpu := devices[find(llama.CPU)]
	h := Hardware{gpuLayers: gpuLayers, offloaded: gpuLayers < 0, ram: min(cpu.Memory, limit)}
	h.Spare = min(cpu.Memory-max(cpu.Memory/systemShare, min(systemBytes, cpu.Memory/3)), limit)

	var names []string
	for _, d := range devices {
		// llama.cpp passes over an integrated GPU when there is a discrete one.
		if gpuLayers == 0 || d.Kind == llama.CPU || d.Kind == llama.IntegratedGPU && find(llama.DiscreteGPU) >= 0 {
			continue
		}
		names = append(names, fmt.Sprintf("%s (%s)", d.Backend, d.Description))
		if d.Kind != llama.IntegratedGPU {
			h.Spare += d.Memory
		}
		h.gpu += d.Memory
	}
	h.Backend = cmp.Or(strings.Join(names, ", "), fmt.Sprintf("CPU (%s)", strings.Join(cpu.Features, " ")))
	return h, nil
}

// ForModel returns the most that a model's weights and context may take.
func (h Hardware) ForModel() int64 {
	if h.gpu > 0 && h.offloaded {
		return min(h.Spare, h.gpu)
	}
	return h.Spare
}

// holding returns the hardware as a model with so many layers uses it. People ask for 99 to mean all.
func (h Hardware) holding(layers int) Hardware {
	h.offloaded = h.offloaded || h.gpuLayers > layers
	return h
}

// containerMemory returns the limit of the control group that the process sees, if there is one.
func containerMemory() int64 {
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // Only Linux has it, and it may say "max".
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		return limit
	}
	return math.MaxInt64
}

// defaultThreads is one for each physical core that the process may use. Workers spin while they
// wait for each other, so two on one core are slower than one.
func defaultThreads() int {
	usable := runtime.GOMAXPROCS(0)
	return min(usable, cmp.Or(cpuid.CPU.PhysicalCores, usable))
}
