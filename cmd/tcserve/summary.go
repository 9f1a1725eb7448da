package main

import (
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/dustin/go-humanize"

	"tcserve/chat"
	"tcserve/engine"
)

// printSummary tells the user how a model was loaded.
func printSummary(out io.Writer, info engine.Info) {
	memory := info.Memory
	labelled(out, "model", "%s", info.Name)
	labelled(out, "backend", "%s, threads: %d", info.Backend, info.Threads)
	labelled(out, "window", "%s tokens, in batches of %d", humanize.Comma(int64(memory.Window)), memory.Batch)
	if info.Template.Prompted {
		labelled(out, "calls", "the model's template has no call format that tcserve knows, so tools go in a prompt of ours, under the same grammar")
	} else {
		labelled(out, "calls", "the model's own format (%s)", info.Template.Format)
	}
	labelled(out, "memory", "at most %s of %s: weights %s, context %s, prompt cache %s, other %s",
		size(memory.Total()), size(info.Spare), size(memory.Weights), size(memory.Context), size(memory.Cache), size(engine.HeapBytes))
	if info.Advice != "" {
		labelled(out, "warning", "%s", info.Advice)
	}
	if info.CacheDir != "" {
		labelled(out, "cache", "%s", info.CacheDir)
	}
}

// printServing ends the summary. Programs that start a server wait for the first URL.
func printServing(out io.Writer, others []chat.Model, address net.Addr) {
	if len(others) > 0 {
		var names []string
		for _, m := range others {
			names = append(names, m.Name)
		}
		labelled(out, "also", "%s, loaded on demand", strings.Join(names, ", "))
	}
	labelled(out, "serving", "http://%s/v1", address)
	labelled(out, "", "http://%s for Anthropic, Gemini and Ollama clients", address)
}

func labelled(out io.Writer, label, format string, args ...any) {
	fmt.Fprintf(out, "%-9s%s\n", label, fmt.Sprintf(format, args...))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
