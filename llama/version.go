package llama

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"
)

const rebuild = "rebuild tcserve with `make install`, or with `brew reinstall` if Homebrew installed it"

// Version returns the versions of the llama.cpp and ggml libraries in use.
func Version() string {
	if !C.tcs_linked() {
		return "missing"
	}
	return fmt.Sprintf("%s (ggml %s %s)", C.GoString(C.llama_version()), C.GoString(C.ggml_version()), C.GoString(C.ggml_commit()))
}

// checkLibraries refuses libraries other than those that the program was compiled against. Their
// structs change between releases under one library name, so any other call could corrupt memory.
func checkLibraries() error {
	if !C.tcs_linked() {
		return errors.New("the llama.cpp that tcserve was built with is no longer installed; " + rebuild)
	}
	for _, library := range []struct{ name, built, found string }{
		{"llama.cpp", C.TCSERVE_LLAMA_VERSION, C.GoString(C.llama_version())},
		{"ggml", C.TCSERVE_GGML_VERSION, C.GoString(C.ggml_version())},
	} {
		// The build reads the version from a file's name, which need not have one.
		if release, _, _ := strings.Cut(library.found, "-"); library.built != "" && release != library.built {
			return fmt.Errorf("tcserve was built with %s %s, but %s is installed now; %s", library.name, library.built, library.found, rebuild)
		}
	}
	return nil
}
