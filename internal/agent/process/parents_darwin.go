package process

import "golang.org/x/sys/unix"

const zombie = 5 // SZOMB in sys/proc.h.

// parents maps each living process that can be seen to its parent.
func parents() map[int]int {
	found := map[int]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // Without it, the process group is still killed.
	for _, p := range all {
		if p.Proc.P_stat != zombie {
			found[int(p.Proc.P_pid)] = int(p.Eproc.Ppid)
		}
	}
	return found
}
