package main

import (
	"fmt"
	"io"
	"strings"

	"tcserve/internal/models"
)

// welcome says what to run on a machine that can spare some bytes of memory for a model.
func welcome(out io.Writer, memory int64) error {
	local := models.Local()
	if len(local) > 0 {
		if err := printModels(out, local); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	advice := recommendation(memory)
	if m, ok := models.Largest(local, memory); ok {
		advice = "To serve one:\n  " + serveLine(m.Reference)
	}
	_, err := fmt.Fprintf(out, "%s\n\nFor flags and other commands, run tcserve --help.\n", advice)
	return err
}

func recommendation(memory int64) string {
	r := models.Recommend(memory)
	verdict := "This is the best Qwen that fits"
	if r.Memory() > memory {
		verdict = "That is tight even for this small Qwen"
	}
	return strings.Join([]string{
		fmt.Sprintf("This machine can spare %s for a model. %s:", size(max(memory, 0)), verdict),
		"  " + serveLine(r.Reference),
		fmt.Sprintf("It downloads %s once, and takes about %s with a window of %d tokens.", size(r.Bytes), size(r.Memory()), models.AgentWindow),
	}, "\n")
}
