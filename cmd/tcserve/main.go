// Command tcserve serves a GGUF model with tool calls that are always valid.
package main

import (
	"fmt"
	"os"
	"strings"
)

// version is set by the build.
var version = "dev"

func main() {
	root := newServeCommand()
	root.AddCommand(
		newPullCommand(), newListCommand(), newRemoveCommand(),
		newServiceCommand(), newCheckCommand(), newCacheCommand(),
		newAgentCommand(), newWorkerCommand(), newLaunchCommand(), newEvalCommand(),
		newRenderCommand(), newInspectCommand(), newGrammarCommand(),
	)
	root.PersistentPreRunE = applyEnvironment
	root.SetUsageTemplate(root.UsageTemplate() + environmentHelp)
	root.SilenceErrors, root.SilenceUsage = true, true
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "tcserve:", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(1)
	}
}
