package tool

import (
	"strings"
	"testing"
)

func TestClipKeepsWholeCharactersOfBothEnds(t *testing.T) {
	text := "start" + strings.Repeat("한글", 200) + "end"
	for room := 80; room < len(text); room += 7 {
		piecewise := Clipper{Room: room}
		for i := range len(text) {
			_, _ = piecewise.Write([]byte{text[i]})
		}
		got := Clip(text, room)
		if got != piecewise.String() || len(got) > room || strings.Contains(got, "?") || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") {
			t.Fatalf("in %d bytes: %q", room, got)
		}
	}
	if Clip(text, len(text)) != text {
		t.Error("text that fits is changed")
	}
}
