package testmodel

import (
	"context"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"

	"tcserve/internal/hub"
)

// download opens one of a SmolLM model's files in the hub's cache, and fetches it if it is not there.
func download(model Shape, name string) (*os.File, error) {
	ctx, cache, repo := context.Background(), hub.DefaultCache(), "HuggingFaceTB/"+string(model)
	quiet := func(hub.Activity, hub.File, int64) {}
	for _, entry := range cache.Entries() {
		if entry.Repo == repo && entry.Name == name && entry.Whole && cache.Check(ctx, entry, quiet) == nil {
			return os.Open(cache.Path(entry.File))
		}
	}
	client, err := hub.NewClient()
	if err != nil {
		return nil, err
	}
	files, err := client.List(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Name == name {
			if err := client.Download(ctx, []hub.File{file}, quiet); err != nil {
				return nil, err
			}
			return os.Open(cache.Path(file))
		}
	}
	return nil, fmt.Errorf("%s has no %s", repo, name)
}

// downloadJSON decodes one of a model's files into v.
func downloadJSON(model Shape, name string, v any) error {
	file, err := download(model, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return json.UnmarshalRead(file, v)
}
