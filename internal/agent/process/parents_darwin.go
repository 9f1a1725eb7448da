package process

import "golang.org/x/sys/unix"

// parents maps each process that can be seen to its parent.
func parents() map[int]int {
	found := map[int]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // Without it, the process group is still killed.
	for _, p := range all {
		found[int(p.Proc.P_pid)] = int(p.Eproc.Ppid)
	}
	return found
}
