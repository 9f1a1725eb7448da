package process

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// secretName leaves out plurals and most uses of KEY, as in MAX_TOKENS and GIT_CONFIG_KEY_0.
var secretName = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|API_KEY)(_|$)|_(KEY|KEY_ID|PASS|PWD|PAT)$`)

// Environ returns the environment without the variables that are named like secrets, but for those to keep.
// What a program prints goes to the model, and so to a server and its cache.
func Environ(keep ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return secretName.MatchString(name) && !slices.Contains(keep, name)
	})
}
