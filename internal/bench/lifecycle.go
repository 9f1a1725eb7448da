package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
)

// startUps times each server from its launch to a first token, beside the least that llama.cpp needs.
func (o options) startUps(ctx context.Context, w io.Writer, theirs, ours *server) error {
	times, err := o.alternate(ctx, o.repeats, o.bareLoad, theirs.startUp, ours.startUp)
	if err == nil {
		fmt.Fprintf(w, "\nMilliseconds from launch to a first token, medians: llama.cpp alone %.0f, llama-server %.0f, tcserve %.0f.\n",
			1000*median(times[0]), 1000*median(times[1]), 1000*median(times[2]))
	}
	return err
}

// bareLoad has llama-bench load the model, compute one token and exit.
func (o options) bareLoad(ctx context.Context, _ writer) (float64, error) {
	start := time.Now()
	out, err := exec.CommandContext(ctx, llamaProgram("llama-bench"), "--model", o.model, "--threads", strconv.Itoa(o.threads),
		"--n-prompt", "0", "--n-gen", "1", "--repetitions", "1", "--no-warmup").CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("llama-bench: %w: %s", err, out)
	}
	return time.Since(start).Seconds(), nil
}

func (s *server) startUp(ctx context.Context, w writer) (float64, error) {
	start := time.Now()
	if err := s.start(ctx); err != nil {
		return 0, err
	}
	defer s.stop()
	_, err := s.complete(ctx, ask(w.prose(10)))
	return time.Since(start).Seconds(), err
}

// idleCPU prints the processor time that servers use once their last request is some seconds past.
func idleCPU(ctx context.Context, w io.Writer, theirs, ours *server) error {
	const rest = 10 * time.Second
	if runtime.GOOS != "linux" {
		return nil
	}
	var used [2]float64
	for _, pause := range []time.Duration{rest / 2, rest} {
		sleep(ctx, pause)
		for i, s := range []*server{theirs, ours} {
			total, err := s.cpuSeconds()
			if err != nil {
				return err
			}
			used[i] = total - used[i]
		}
	}
	fmt.Fprintf(w, "\nMilliseconds of CPU in %s of rest, to the nearest 10: llama-server %.0f, tcserve %.0f.\n", rest, 1000*used[0], 1000*used[1])
	return nil
}

func (s *server) cpuSeconds() (float64, error) {
	process, err := procfs.NewProc(s.pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), err
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
