package service

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const unitName = "tcserve.service"

// The colon turns off the expansion of variables in the command.
const unitFormat = `# %s
[Unit]
Description=tcserve

[Service]
Type=exec
ExecStart=:%s
%sRestart=on-failure
RestartSec=%d
TimeoutStopSec=%d

[Install]
WantedBy=default.target
`

type systemd struct{}

func newSystemd() (*Service, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return nil, err
	}
	return &Service{
		File:    filepath.Join(config, "systemd", "user", unitName),
		Log:     "journalctl --user-unit tcserve --follow",
		Advice:  "It runs while you are logged in. To have it start with the machine, run: loginctl enable-linger",
		manager: systemd{},
	}, nil
}

var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "%", "%%")

func unitWord(text string) string { return `"` + unitEscapes.Replace(text) + `"` }

func (systemd) define(job Job) (string, error) {
	if strings.ContainsAny(job.Program, "\"'\\\n\r\t") {
		return "", fmt.Errorf("systemd cannot run %q; install tcserve at a path without quotes or backslashes", job.Program)
	}
	words := []string{unitWord(job.Program)}
	for _, arg := range job.Args {
		words = append(words, unitWord(arg))
	}
	var env strings.Builder
	for _, name := range slices.Sorted(maps.Keys(job.Env)) {
		fmt.Fprintf(&env, "Environment=%s\n", unitWord(name+"="+job.Env[name]))
	}
	return fmt.Sprintf(unitFormat, heading(job.Port), strings.Join(words, " "), env.String(), restartSeconds, stopSeconds), nil
}

func (systemd) reach() error {
	if err := systemctl("show", "--property=Version"); err != nil {
		return fmt.Errorf("a service needs your own systemd, which runs when you log in directly and not through su or sudo: %w", err)
	}
	return nil
}

func (systemd) start() error {
	if err := systemctl("enable", unitName); err != nil { // It also reloads the definition.
		return err
	}
	return systemctl("restart", unitName)
}

func (systemd) stop() error { return systemctl("disable", "--now", unitName) }

func systemctl(args ...string) error { return run("systemctl", append([]string{"--user"}, args...)...) }
