package main

import (
	"fmt"
	"io"
	"net"

	"github.com/dustin/go-humanize"

	"tcserve/engine"
)

// printSummary tells the user what is being served, and where.
func printSummary(out io.Writer, info engine.Info, address net.Addr) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%-9s%s\n", label, fmt.Sprintf(format, args...))
	}
	memory := info.Memory

	line("model", "%s", info.Name)
	line("backend", "%s, threads: %d", info.Backend, info.Threads)
	line("window", "%s tokens", humanize.Comma(int64(memory.Window)))
	if info.Template.Prompted {
		line("calls", "the model's template has no call format that tcserve knows, so tools go in a prompt of ours, under the same grammar")
	} else {
		line("calls", "the model's own format (%s)", info.Template.Format)
	}
	line("memory", "at most %s: weights %s, context %s, prompt cache %s, other %s",
		size(memory.Total()), size(memory.Weights), size(memory.Context), size(memory.Cache), size(engine.HeapBytes))
	if memory.Total() > memory.Allowed {
		line("warning", "this machine can spare about %s and may swap; try a smaller model or --ctx-size", size(memory.Allowed))
	}
	if info.CacheDir != "" {
		line("cache", "%s", info.CacheDir)
	}
	line("serving", "http://%s/v1", address)
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
