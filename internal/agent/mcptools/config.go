package mcptools

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
	"tcserve/internal/agent/jsonc"
	"tcserve/internal/textfile"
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

// Load reads the usual mcpServers file, and returns the servers that are not disabled, in order.
func Load(path string) ([]Server, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	servers, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return servers, nil
}

func parse(text string) ([]Server, error) {
	document, err := jsonc.Parse(text)
	if err != nil {
		return nil, err
	}
	entries := document.Get("mcpServers")
	if entries.IsZero() {
		entries = document.Get("servers") // As VS Code has it.
	}
	if entries.Kind() != chat.Object {
		return nil, errors.New(`there is no "mcpServers" object`)
	}
	var servers []Server
	for _, entry := range entries.Members() {
		s, err := decode(entry)
		if err != nil {
			return nil, fmt.Errorf("server %q: %w", entry.Key, err)
		}
		if !s.Disabled {
			servers = append(servers, s)
		}
	}
	return servers, nil
}

// bareScalars reads "PORT": 3000 and "DEBUG": true as the strings that they stand for.
var bareScalars = json.UnmarshalFunc(func(source []byte, s *string) error {
	value, err := chat.ParseJSON(string(source))
	if kind := value.Kind(); kind == chat.Array || kind == chat.Object {
		return errors.New("not a string")
	} else if kind != chat.Null {
		*s = value.Text()
	}
	return err
})

func decode(entry chat.Member) (Server, error) {
	s := Server{Name: entry.Key}
	err := json.Unmarshal([]byte(entry.Value.String()), &s, json.MatchCaseInsensitiveNames(true), json.WithUnmarshalers(bareScalars))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok { // Its own words are about Go's types.
		err = fmt.Errorf("%s has the wrong kind of value", cmp.Or(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "it"))
	}
	return s, err
}

var variable = regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)

// expanded replaces ${NAME} from the environment, so that a token need not be in the file.
// One that is unset is an error: "${PROJECT}/" must not give a server the whole disk.
func (s Server) expanded() (_ Server, err error) {
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			parts := variable.FindStringSubmatch(reference)
			value, isSet := os.LookupEnv(parts[1])
			if !isSet && parts[2] == "" {
				err = fmt.Errorf("the variable %s is not set", parts[1])
			}
			return cmp.Or(value, strings.TrimPrefix(parts[2], ":-"))
		})
	}
	s.Command, s.Dir, s.URL = expand(s.Command), expand(s.Dir), expand(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, argument := range s.Args {
		s.Args[i] = expand(argument)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = expand(value)
		}
	}
	return s, err
}
