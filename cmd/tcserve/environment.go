package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const environmentHelp = `
Each flag can also be set by a variable: --api-key by TCSERVE_API_KEY, and so on.
`

// variableOf returns the name of the environment variable that stands for a flag.
func variableOf(flag string) string {
	return "TCSERVE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// applyEnvironment sets the flags that the command line left out. A repeatable one takes a list
// with commas between its values.
func applyEnvironment(command *cobra.Command, _ []string) (err error) {
	flags := command.Flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		values := []string{os.Getenv(name)}
		if flag.Changed || values[0] == "" || flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil {
			return
		}
		if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			values = strings.Split(values[0], ",")
		}
		for _, value := range values {
			if invalid := flags.Set(flag.Name, value); invalid != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, invalid))
			}
		}
	})
	return err
}
