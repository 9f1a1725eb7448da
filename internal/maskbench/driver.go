package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/vocab"
)

const manifest = "internal/maskbench/llguidance/Cargo.toml"

func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// buildDriver builds the driver against the newest llguidance, and returns its path and that version.
func buildDriver() (path, version string, err error) {
	cargo := func(args ...string) *exec.Cmd {
		return command("cargo", append(args, "--quiet", "--manifest-path", manifest)...)
	}
	if err := cargo("update").Run(); err != nil {
		return "", "", fmt.Errorf("cargo update: %w", err)
	}
	if err := cargo("build", "--release", "--target-dir", buildDir).Run(); err != nil {
		return "", "", fmt.Errorf("cargo build: %w", err)
	}
	id, err := cargo("pkgid", "llguidance").Output()
	_, version, _ = strings.Cut(strings.TrimSpace(string(id)), "llguidance@")
	return filepath.Join(buildDir, "release", "llguidance-driver"), version, err
}

// runDriver gives the driver all its input at once, so that this process is idle while it is timed.
func runDriver(path string, t *tokenizer, cases []benchCase) ([]outcome, error) {
	header := struct {
		Pieces [][]int     `json:"pieces"`
		End    vocab.Token `json:"end"`
	}{End: t.end}
	for token := range vocab.Token(t.vocab.Len()) {
		var piece []int // Numbers, since a piece need not be UTF-8.
		for _, c := range []byte(t.vocab.Piece(token)) {
			piece = append(piece, int(c))
		}
		header.Pieces = append(header.Pieces, piece)
	}
	var input bytes.Buffer
	lines := jsontext.NewEncoder(&input, chat.Lenient)
	err := json.MarshalEncode(lines, header)
	for i := 0; i < len(cases) && err == nil; i++ {
		err = json.MarshalEncode(lines, cases[i])
	}
	if err != nil {
		return nil, err
	}
	driver := command(path)
	driver.Stdin = &input
	output, err := driver.Output()
	outcomes := make([]outcome, len(cases))
	for in, i := jsontext.NewDecoder(bytes.NewReader(output)), 0; i < len(cases) && err == nil; i++ {
		err = json.UnmarshalDecode(in, &outcomes[i])
	}
	return outcomes, err
}
