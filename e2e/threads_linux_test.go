package e2e

import (
	"fmt"
	"os"
	"testing"
)

// Workers that outlive their work make OpenMP think that the cores are oversubscribed.
func TestAModelAtRestHoldsNoWorkers(t *testing.T) {
	const workers = 64
	t.Setenv("GOMAXPROCS", "4") // Go's own threads count too, and it may keep one for each core.
	s := start(t, hybridModel, "--threads", fmt.Sprint(workers)).say(t, "Yes.")
	s.check(t, fields{}, reply{Text: "Yes.", Finish: "stop"})
	s.await(t, "the workers to end", func() bool {
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", s.command.Process.Pid))
		must(t, err)
		return len(threads) < workers
	})
}
