package e2e

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestChangedLibraryAsksForARebuild(t *testing.T) {
	source := writeFile(t, "upgrade.c", `const char *llama_version(void) { return "9.9.0"; }`)
	must(t, exec.Command("cc", "-shared", "-fPIC", "-o", source+".so", source).Run())
	_, err := binary() // Built before the compiler could be given the library too.
	must(t, err)
	t.Setenv("LD_PRELOAD", source+".so")
	p := launchModel(t, hybridModel, nil)
	t.Cleanup(p.kill)
	if code := p.exitCode(t); code != 1 || !regexp.MustCompile(`^tcserve: .*9\.9\.0 is installed now; rebuild.*\n$`).MatchString(p.log()) {
		t.Errorf("exit code %d:\n%s", code, p.log())
	}
}
