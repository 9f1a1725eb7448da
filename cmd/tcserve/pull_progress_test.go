package main

import (
	"strings"
	"testing"

	"tcserve/internal/hub"
)

func TestDownloadInALog(t *testing.T) {
	var out strings.Builder
	bar, file := newDownloadBar(&out), hub.File{Name: "Q8_0/m.gguf", Bytes: 100}
	bar.show(hub.Waiting, file, 0)
	for _, done := range []int64{55, 59, 60, 61, 0, 100} { // The server starts over after 61.
		bar.show(hub.Downloading, file, done)
	}
	bar.show(hub.Checking, file, 100)
	const want = `waiting for another download of m.gguf (100 B)
downloading m.gguf (resuming, with 45 B of 100 B left)
  60%
downloading m.gguf (100 B)
  100%
checking m.gguf (100 B)
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}
