package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"howett.net/plist"
)

const label = "local.tcserve"

type launchd struct{ domain, file, log string }

func newLaunchd() (*Service, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	l := launchd{
		domain: fmt.Sprintf("gui/%d", os.Getuid()),
		file:   filepath.Join(home, "Library", "LaunchAgents", label+".plist"),
		log:    filepath.Join(home, "Library", "Logs", "tcserve.log"),
	}
	return &Service{
		File:    l.file,
		Log:     "tail -f ~/Library/Logs/tcserve.log",
		Advice:  "It runs while you are logged in. To have it start with the Mac, turn on automatic login in System Settings.",
		manager: l,
	}, nil
}

func (l launchd) define(job Job) (string, error) {
	text, err := plist.MarshalIndent(map[string]any{
		"Label":                label,
		"ProgramArguments":     append([]string{job.Program}, job.Args...),
		"EnvironmentVariables": job.Env,
		"RunAtLoad":            true,
		"KeepAlive":            map[string]bool{"SuccessfulExit": false},
		"ThrottleInterval":     restartSeconds,
		"ExitTimeOut":          stopSeconds,
		"ProcessType":          "Interactive", // Other types have their CPU and disk throttled.
		"StandardOutPath":      l.log,
		"StandardErrorPath":    l.log,
	}, plist.XMLFormat, "\t")
	return strings.Replace(string(text), "<plist", "<!-- "+heading(job.Port)+" -->\n<plist", 1) + "\n", err
}

func (l launchd) reach() error {
	if err := run("launchctl", "print", l.domain); err != nil {
		return fmt.Errorf("a service needs you to be logged in on the Mac's own screen, or by screen sharing, and no sudo: %w", err)
	}
	return nil
}

func (l launchd) start() error {
	if err := os.MkdirAll(filepath.Dir(l.log), 0o700); err != nil {
		return err
	}
	if err := l.stop(); err != nil {
		return err
	}
	if err := run("launchctl", "enable", l.target()); err != nil {
		return err
	}
	return run("launchctl", "bootstrap", l.domain, l.file)
}

// stop waits until the job is gone. bootout returns before that, and bootstrap would fail.
func (l launchd) stop() error {
	if !l.loaded() {
		return nil
	}
	refusal := run("launchctl", "bootout", l.target()) // It also fails for a job that is only slow to stop.
	for deadline := time.Now().Add((stopSeconds + 5) * time.Second); l.loaded(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.Join(errors.New("launchd has not stopped the running service"), refusal)
		}
	}
	return nil
}

func (l launchd) loaded() bool { return run("launchctl", "print", l.target()) == nil }

func (l launchd) target() string { return l.domain + "/" + label }
