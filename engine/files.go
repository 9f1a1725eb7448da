package engine

import (
	"fmt"
	"io"
	"os"
	"regexp"
)

// checkGGUF says in a user's words why a file is no model.
func checkGGUF(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("no model: %w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, not a GGUF file", path)
	}
	var magic [4]byte
	if _, err := io.ReadFull(file, magic[:]); err != nil || string(magic[:]) != "GGUF" {
		return fmt.Errorf("%s is not a GGUF file", path)
	}
	return nil
}

var firstPart = regexp.MustCompile(`-00001(-of-\d{5}\.gguf)$`)

// identityOf returns text that changes when any of a model's files does.
func identityOf(path string) string {
	var stamps []int64
	for part := 1; part == 1 || firstPart.MatchString(path); part++ {
		info, err := os.Stat(firstPart.ReplaceAllString(path, fmt.Sprintf("-%05d$1", part)))
		if err != nil {
			break
		}
		stamps = append(stamps, info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprint(path, stamps)
}
