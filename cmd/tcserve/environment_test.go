package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestVariablesFillInFlags(t *testing.T) {
	for name, value := range map[string]string{"MODEL": "a.gguf,b.gguf", "PORT": "1", "API_KEY": "x,y", "VERBOSE": "1", "HOST": "", "HELP": "me"} {
		t.Setenv("TCSERVE_"+name, value)
	}
	var flags serveFlags
	command := &cobra.Command{PreRunE: applyEnvironment, Run: func(*cobra.Command, []string) {}, SilenceErrors: true, SilenceUsage: true}
	flags.register(command)
	command.SetArgs([]string{"--port", "2"})
	err := command.Execute()
	if got, want := fmt.Sprintln(flags.references, flags.port, flags.access.APIKey, flags.verbose, flags.host, err), "[a.gguf b.gguf] 2 x,y true 127.0.0.1 <nil>\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	t.Setenv("TCSERVE_FLASH_ATTN", "maybe")
	if err := command.Execute(); err == nil || !strings.Contains(err.Error(), "TCSERVE_FLASH_ATTN") || !strings.Contains(err.Error(), "auto, off, on") {
		t.Errorf("got %v", err)
	}
}
