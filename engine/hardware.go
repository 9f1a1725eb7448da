package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"tcserve/llama"
)

// hardware is what the model will run on.
type hardware struct {
	backend string
	ram     int64
	gpu     int64 // The memory that the GPU may use, or 0 when the model runs on the CPU.
	unified bool  // Whether that memory is part of ram.
}

func findHardware(gpuLayers int) (hardware, error) {
	cpu, ok := llama.CPU()
	if !ok {
		return hardware{}, errors.New("llama.cpp's backends are not where they were when tcserve was built; run `make build` again")
	}
	h := hardware{backend: fmt.Sprintf("CPU (%s)", strings.Join(cpu.Features, " ")), ram: min(cpu.Memory, containerMemory())}
	if gpu, ok := llama.GPU(); ok && gpuLayers != 0 {
		name := strings.Replace(gpu.Backend, "MTL", "Metal", 1)
		h.unified = gpu.Integrated || name == "Metal"
		h.backend = fmt.Sprintf("%s (%s)", name, gpu.Description)
		// With only some layers there, the GPU's memory does not bound the whole.
		if gpuLayers < 0 {
			h.gpu = gpu.Memory
		}
	}
	return h, nil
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
