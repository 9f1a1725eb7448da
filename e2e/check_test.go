package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"tcserve/internal/testmodel"
)

// Package check sees each verdict on a fake. Here a trained model must not fail, and noise must.
func TestCheckTellsAModelFromNoise(t *testing.T) {
	path, err := binary()
	must(t, err)
	for _, c := range []struct {
		shape testmodel.Shape
		code  int
		rows  []string
	}{
		{testmodel.SmolLM135M, 0, []string{`tcserve .*llama\.cpp \d`, `backend +pass .*tokens/s`, `closed thought +skipped`, `penalties +pass`, `cache restore +pass`}},
		{testmodel.Hybrid, 1, []string{`calls .*qwen`, `backend +FAIL`, `closed thought +pass`, `penalties +pass`, `cache restore +pass`}},
	} {
		t.Run(string(c.shape), func(t *testing.T) {
			home := t.TempDir()
			command := exec.CommandContext(t.Context(), path, "check", "--threads", "1", "--model", testmodel.Path(t, testmodel.Spec{Shape: c.shape}))
			command.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home)
			table, err := command.CombinedOutput()
			if command.ProcessState.ExitCode() != c.code {
				t.Errorf("got %v, want exit code %d:\n%s", err, c.code, table)
			}
			for _, row := range c.rows {
				if !regexp.MustCompile("(?m)^" + row).Match(table) {
					t.Errorf("no row is like %q:\n%s", row, table)
				}
			}
			if written, _ := os.ReadDir(home); len(written) > 0 {
				t.Errorf("it wrote %v in the user's folders", written)
			}
		})
	}
}
