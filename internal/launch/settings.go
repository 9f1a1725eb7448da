package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"tcserve/chat"
	"tcserve/internal/agent/jsonc"
	"tcserve/internal/textfile"
)

// An object is JSON settings.
type object map[string]any

func (o object) String() string {
	text, _ := json.Marshal(o, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // It holds only JSON's own types.
	return string(text)
}

// over returns base with these settings in place of its own, at any depth. The rest keeps its
// order, which can decide between permission rules.
func (o object) over(base chat.JSON) chat.JSON { return overlay(chat.MustParseJSON(o.String()), base) }

func overlay(top, base chat.JSON) chat.JSON {
	if top.Kind() != chat.Object || base.Kind() != chat.Object {
		return top
	}
	for _, member := range top.Members() {
		base = base.With(member.Key, overlay(member.Value, base.Get(member.Key)))
	}
	return base
}

func parseSettings(source, text string) (chat.JSON, error) {
	settings, err := jsonc.Parse(text)
	if err != nil {
		err = fmt.Errorf("%s: %w", source, err)
	}
	return settings, err
}

// A settingsFile takes the place of another, and so carries all of its rules.
type settingsFile struct {
	path, source string
	ours         object
	merged       chat.JSON
}

func newSettingsFile(path, source string, ours object) (*settingsFile, error) {
	text, err := textfile.Read(source)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	theirs, err := parseSettings(source, text)
	if err != nil {
		return nil, err
	}
	return &settingsFile{path: path, source: source, ours: ours, merged: ours.over(theirs)}, nil
}

// write replaces the file in one step, since another launch may be reading it.
func (f *settingsFile) write() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(f.path, []byte(f.merged.String()), 0o600)
}
