package mcptools

import (
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
)

// A Server is one entry of a configuration.
type Server struct {
	Name     string            `json:"-"`
	Type     string            `json:"type"`
	Command  string            `json:"command"`
	Args     []string          `json:"args"`
	Env      map[string]string `json:"env"`
	Dir      string            `json:"cwd"`
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers"`
	Disabled bool              `json:"disabled"`
}

// Parse reads the usual mcpServers JSON, and returns the servers that are not disabled, in order.
func Parse(text string) ([]Server, error) {
	document, err := chat.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	entries := document.Get("mcpServers")
	if entries.Kind() != chat.Object {
		return nil, errors.New(`there is no "mcpServers" object`)
	}
	var servers []Server
	for _, entry := range entries.Members() {
		s := Server{Name: entry.Key}
		if err := json.Unmarshal([]byte(entry.Value.String()), &s); err != nil {
			return nil, fmt.Errorf("server %q: %w", entry.Key, err)
		}
		if !s.Disabled {
			servers = append(servers, s)
		}
	}
	return servers, nil
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

// expand replaces ${NAME} from the environment, so that a token need not be in the file.
func expand(text string) string { return variable.ReplaceAllStringFunc(text, os.ExpandEnv) }
