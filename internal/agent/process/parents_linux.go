package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// parents maps each living process that can be seen to its parent.
func parents() map[int]int {
	found := map[int]int{}
	entries, _ := os.ReadDir("/proc") // Without it, the process group is still killed.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // It may have exited.
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent int
		if _, err := fmt.Sscan(string(afterName), &state, &parent); err == nil && state != "Z" {
			found[pid] = parent
		}
	}
	return found
}
