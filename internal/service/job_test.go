package service

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

func TestNewJob(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	must(t, os.WriteFile("local.gguf", nil, 0o600))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringArrayP("model", "m", nil, "the `model`")
	flags.String("template", "", "a `file`")
	flags.String("cache", "", "a `folder`")
	flags.String("no-cache", "default", "a `folder`")
	flags.String("unset", "default", "a `folder`")
	flags.String("alias", "", "a `name`")
	flags.String("api-key", "", "the `key`")
	flags.Bool("verbose", false, "")
	must(t, flags.Parse([]string{
		"-m", "./local.gguf", "-m", "org/repo:Q4,0", "--template", "../t.jinja", "--cache", "/prompts", "--no-cache", "",
		"--alias", "local.gguf", "--api-key", "new", "--verbose",
	}))

	got, err := NewJob("/opt/homebrew/Cellar/tcserve/HEAD-1a2b/bin/tcserve", flags, []string{
		"TCSERVE_API_KEY=old", "HF_TOKEN=a=b", "HF_HOME=hub", "HF_HUB_CACHE=~/hub", "https_proxy=http://proxy", "AWS_SECRET=x", "HF_A B=x",
	})
	must(t, err)
	want := Job{
		Program: "/opt/homebrew/opt/tcserve/bin/tcserve",
		Args: []string{
			"--alias=local.gguf", "--cache=/prompts", "--model=" + here + "/local.gguf", "--model=org/repo:Q4,0", "--no-cache=",
			"--template=" + here + "/../t.jinja", "--verbose=true",
		},
		Env: map[string]string{"TCSERVE_API_KEY": "new", "HF_TOKEN": "a=b", "HF_HOME": here + "/hub", "HF_HUB_CACHE": "~/hub", "https_proxy": "http://proxy"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
