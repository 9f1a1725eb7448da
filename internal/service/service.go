// Package service has the user's service manager keep a server running: launchd on macOS, systemd on Linux.
//
// Arguments and variables reach the server exactly as given, or are refused. The definition holds
// secrets in its variables, so only its owner can read it. A definition that we did not write is left alone.
package service

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

const (
	// signature is in a comment of each definition.
	signature = "Written by tcserve service install"

	restartSeconds = 10
	stopSeconds    = 60 // A stopping server writes its prompt cache to disk.
)

// A Job is what the service runs.
type Job struct {
	Program string
	Args    []string // Other users can see them.
	Env     map[string]string
	Port    uint16 // That the arguments give, or their default.
}

// A manager is what differs between launchd and systemd.
type manager interface {
	define(Job) (string, error)
	// reach fails if the manager does not serve this user now.
	reach() error
	// start replaces a running server.
	start() error
	stop() error
}

// A Service is the current user's one tcserve service, installed or not.
type Service struct {
	File    string // Its definition.
	Log     string // A command that follows its log.
	Advice  string // How to have it start with the machine.
	manager manager
}

// For returns the service on an operating system, as [runtime.GOOS] names it.
func For(system string) (*Service, error) {
	switch system {
	case "darwin":
		return newLaunchd()
	case "linux":
		return newSystemd()
	}
	return nil, errors.New("a service needs macOS or Linux")
}

// Install writes the definition and starts the job, in place of any earlier one.
func (s *Service) Install(job Job) error {
	if err := job.check(); err != nil {
		return err
	}
	definition, err := s.manager.define(job)
	if err != nil {
		return err
	}
	if _, err := s.installed(); err != nil {
		return err
	}
	if err := s.manager.reach(); err != nil {
		return err
	}
	if err := writePrivate(s.File, definition); err != nil {
		return err
	}
	return s.manager.start()
}

// heading is the comment at the top of a definition.
func heading(port uint16) string { return fmt.Sprintf("%s, for port %d.", signature, port) }

// Holds reports whether a service is installed on a port.
func (s *Service) Holds(port uint16) (bool, error) {
	definition, err := s.installed()
	return strings.Contains(definition, heading(port)), err
}

// writePrivate is not renameio.WriteFile, which keeps the permissions of the file that it replaces.
func writePrivate(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It matters only after an earlier error.
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Uninstall stops the service and removes its definition. It reports whether there was one.
func (s *Service) Uninstall() (bool, error) {
	if definition, err := s.installed(); definition == "" {
		return false, err
	}
	// The definition goes even if the manager cannot be reached, or the next login would start it.
	return true, errors.Join(s.manager.stop(), os.Remove(s.File))
}

// installed returns the definition, if there is one. It is an error if that is not ours.
func (s *Service) installed() (string, error) {
	definition, err := os.ReadFile(s.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && !bytes.Contains(definition, []byte(signature)):
		return "", fmt.Errorf("tcserve did not write %s; move it away first", s.File)
	}
	return string(definition), err
}

// check refuses what XML or systemd cannot carry. It never quotes a variable, which may be a secret.
func (j Job) check() error {
	for _, word := range append([]string{j.Program}, j.Args...) {
		if !isText(word) {
			return fmt.Errorf("%q has a character that a service's definition cannot hold", word)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		if !isText(j.Env[name]) {
			return fmt.Errorf("%s has a character that a service's definition cannot hold", name)
		}
	}
	return nil
}

func isText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' || unicode.Is(unicode.Noncharacter_Code_Point, r)
	})
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
