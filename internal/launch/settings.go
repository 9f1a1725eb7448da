package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"tcserve/chat"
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

// parseSettings reads an object that may have comments, as the clients allow.
func parseSettings(source string, text []byte) (settings chat.JSON, err error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if len(bytes.TrimSpace(text)) == 0 {
		return settings, nil
	}
	if text, err = hujson.Standardize(append(text, '\n')); err == nil {
		settings, err = chat.ParseJSON(string(text))
	}
	if err != nil {
		return settings, fmt.Errorf("%s is not a JSON object: %w", source, err)
	} else if settings.Kind() != chat.Object {
		return settings, fmt.Errorf("%s is not a JSON object", source)
	}
	return settings, nil
}

// A settingsFile takes the place of another, and so carries all of its rules.
type settingsFile struct {
	path, source string
	ours         object
	merged       chat.JSON
}

func newSettingsFile(path, source string, ours object) (*settingsFile, error) {
	text, err := os.ReadFile(source)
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
	partial := fmt.Sprintf("%s.%d", f.path, os.Getpid())
	if err := os.WriteFile(partial, []byte(f.merged.String()), 0o600); err != nil {
		return err
	}
	return os.Rename(partial, f.path)
}
