package testmodel

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
)

// download opens one of a SmolLM2 model's files. A connection that ends early is an error on reading.
func download(model Shape, file string) (io.ReadCloser, error) {
	hub := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	url := fmt.Sprintf("%s/HuggingFaceTB/%s/resolve/main/%s", hub, model, file)
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return response.Body, nil
}

// downloadJSON decodes one of a model's files into v, by way of the cache.
func downloadJSON(model Shape, file string, v any) error {
	path, err := cached(string(model)+"/"+file, func(w io.Writer) error {
		body, err := download(model, file)
		if err != nil {
			return err
		}
		defer body.Close()
		// Decoding checks that what the cache keeps is whole, and is not a proxy's error page.
		if err := json.UnmarshalRead(io.TeeReader(body, w), &struct{}{}); err != nil {
			return fmt.Errorf("downloading %s: %w", file, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}
