// Package jsonc reads settings as people write them: a JSON object that may have comments and trailing commas.
package jsonc

import (
	"errors"
	"strings"

	"github.com/tailscale/hujson"

	"tcserve/chat"
)

// Parse keeps the order of the members. Blank text gives the zero value.
func Parse(text string) (chat.JSON, error) {
	if strings.TrimSpace(text) == "" {
		return chat.JSON{}, nil
	}
	standard, err := hujson.Standardize([]byte(text + "\n")) // A last comment needs its newline.
	if err != nil {
		return chat.JSON{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	settings, err := chat.ParseJSON(string(standard))
	if err == nil && settings.Kind() != chat.Object {
		err = errors.New("it is not a JSON object")
	}
	return settings, err
}
