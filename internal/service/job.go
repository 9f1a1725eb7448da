package service

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

const keyFlag, keyVariable = "api-key", "TCSERVE_API_KEY"

var (
	// Ours, and those that say where models are kept and how to fetch them.
	carried = regexp.MustCompile(`^((TCSERVE|HF|HUGGINGFACE)_\w+|XDG_CACHE_HOME|OLLAMA_MODELS|(?i:https?_proxy|no_proxy))$`)
	places  = regexp.MustCompile(`_(HOME|CACHE|PATH|MODELS)$`)
	keg     = regexp.MustCompile(`/Cellar/tcserve/[^/]+/`)
)

// NewJob returns the job that does from any folder what program would do here and now, given the
// flags that have been set and an environment as from [os.Environ].
func NewJob(program string, flags *pflag.FlagSet, environment []string) (Job, error) {
	here, err := os.Getwd()
	if err != nil {
		return Job{}, err
	}
	// Homebrew deletes a version's folder on upgrade, and keeps a link to the newest.
	job := Job{Program: keg.ReplaceAllLiteralString(program, "/opt/tcserve/"), Env: map[string]string{}}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if places.MatchString(name) && !strings.HasPrefix(value, "~") {
			value = absolute(here, value)
		}
		if carried.MatchString(name) {
			job.Env[name] = value
		}
	}
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Name == keyFlag {
			job.Env[keyVariable] = flag.Value.String()
			return
		}
		for _, value := range valuesOf(flag) {
			if isPath(flag, value) {
				value = absolute(here, value)
			}
			job.Args = append(job.Args, "--"+flag.Name+"="+value)
		}
	})
	return job, nil
}

func valuesOf(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// isPath goes by what a flag's help calls its value. A model may also be a name.
func isPath(flag *pflag.Flag, value string) bool {
	kind, _ := pflag.UnquoteUsage(flag)
	if kind == "model" {
		_, err := os.Stat(value)
		return err == nil
	}
	return kind == "file" || kind == "folder"
}

// absolute does not clean the path, since after a link ".." is not the folder before it.
func absolute(here, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(here, "/") + "/" + strings.TrimPrefix(path, "./")
}
