package main

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed shim/replay.cpp
var shimSource string

// What work costs for a 27B on an M4.
const (
	// Tokens in a pass and its seconds, from published figures: 5.8 tokens a second decoding, about 65
	// prefilling, and 6.5 times one token for a batch of 8.
	passPrices = "1 0.172  8 1.120  73 1.120  512 7.885"

	cellBytes      = 64 << 10
	recurrentBytes = 150 << 20
	bandwidth      = 2e9 // Bytes a second of every save and restore, as if each went through the SSD.
)

// shrink is how much smaller than a 27B's a paced run's states and caches are.
const shrink = 128

// shrunk returns a flag that gives a size in MiB for a paced run.
func shrunk(flag string, mib int) []string { return []string{flag, fmt.Sprint(mib / shrink)} }

// A replay speaks Qwen3.5's wire format.
const (
	turnOpener = "<|im_start|>assistant\n"
	turnCloser = "<|im_end|>"
)

// wire returns a reply as the model writes it.
func wire(m message) string {
	var text strings.Builder
	fmt.Fprintf(&text, "<think>\n%s\n</think>\n\n%s", strings.TrimSpace(m.Reasoning), strings.TrimSpace(m.Content))
	for _, c := range m.Calls {
		fmt.Fprintf(&text, "<tool_call>\n<function=%s>\n", c.Function.Name)
		arguments := c.arguments()
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			fmt.Fprintf(&text, "<parameter=%s>\n%s\n</parameter>\n", name, arguments[name])
		}
		text.WriteString("</function>\n</tool_call>")
	}
	return text.String() + turnCloser
}

// cue returns the text by which the shim knows an exchange: the end of its input.
func (e *exchange) cue() string {
	cue := e.input[max(0, len(e.input)-200):]
	if e.after != nil && len(e.after.reply.Calls) > 0 {
		cue += "\n</tool_response>"
	}
	return cue + turnCloser + "\n"
}

// prepareReplay builds the shim and the script in dir, and makes servers use them.
// With a speed above zero their work takes its price divided by that.
func prepareReplay(ctx context.Context, dir string, day []scene, speed float64, servers []*server) error {
	shim, scriptPath := filepath.Join(dir, "replay.so"), filepath.Join(dir, "script")
	compile := exec.CommandContext(ctx, "c++", "-O2", "-std=c++17", "-shared", "-fPIC",
		"-I"+filepath.Join(os.Getenv("LLAMA_PREFIX"), "include"), "-o", shim, "-x", "c++", "-", "-ldl")
	compile.Stdin, compile.Stderr = strings.NewReader(shimSource), os.Stderr
	if err := compile.Run(); err != nil {
		return fmt.Errorf("compiling the replay shim: %w", err)
	}
	for _, s := range servers {
		s.env = []string{
			"LD_PRELOAD=" + shim, "REPLAY_SCRIPT=" + scriptPath, "REPLAY_OPENER=" + turnOpener, "REPLAY_LOG=" + s.workLog(),
			"REPLAY_PASSES=" + passPrices, fmt.Sprint("REPLAY_SPEED=", speed),
			fmt.Sprint("REPLAY_CELL=", cellBytes), fmt.Sprint("REPLAY_RECURRENT=", recurrentBytes),
			fmt.Sprint("REPLAY_BANDWIDTH=", bandwidth), fmt.Sprint("REPLAY_SHRINK=", shrink),
		}
	}
	var script []byte
	for _, scene := range day {
		for _, e := range slices.Concat(scene.lanes...) {
			script = fmt.Appendf(script, "%s\x1f%s\x1e", e.cue(), wire(e.reply))
		}
	}
	return os.WriteFile(scriptPath, script, 0o644)
}

func (s *server) workLog() string { return s.files + ".work" }

// work is what the shim saw of the device: forward passes, saves and restores.
type work struct {
	tokens  float64
	seconds float64 // On the clock.
	price   float64 // In seconds.
}

// workDuring sums the shim's log over a wait. A batch begun in the pause counts for the part that the user waited.
func workDuring(log string, wait interval) (work, error) {
	var sum work
	for line := range strings.Lines(log) {
		var start, end int64
		var tokens, price float64
		if _, err := fmt.Sscan(line, &start, &end, &tokens, &price); err != nil {
			return sum, fmt.Errorf("the replay's log has the line %q: %w", line, err)
		}
		if overlap := min(end, wait.end.UnixNano()) - max(start, wait.start.UnixNano()); overlap > 0 {
			share := float64(overlap) / float64(end-start)
			sum = work{sum.tokens + share*tokens, sum.seconds + time.Duration(overlap).Seconds(), sum.price + share*price}
		}
	}
	return sum, nil
}
