package service

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var systems = []string{"darwin", "linux"}

// standIn is both launchctl and systemctl. Like launchd, it lists a job for a moment after its bootout.
const standIn = `#!/bin/sh
echo "$*" >>"$HOME/calls"
if [ -n "$REFUSAL" ]; then echo "$REFUSAL"; exit 1; fi
case $* in
print*tcserve) [ -e "$HOME/loaded" ] || rm "$HOME/stopping" ;;
bootout*) mv "$HOME/loaded" "$HOME/stopping" ;;
bootstrap*) [ ! -e "$HOME/loaded" ] && [ ! -e "$HOME/stopping" ] && touch "$HOME/loaded" ;;
esac
`

func setUp(t *testing.T, system string) *Service {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	for _, name := range []string{"launchctl", "systemctl"} {
		must(t, os.WriteFile(filepath.Join(home, name), []byte(standIn), 0o700))
	}
	s, err := For(system)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestInstallTwiceAndUninstall(t *testing.T) {
	for system, want := range map[string]string{
		"darwin": "enable bootstrap bootout enable bootstrap bootout",
		"linux":  "enable restart enable restart disable",
	} {
		s := setUp(t, system)
		for range 2 {
			must(t, s.Install(Job{Program: "/bin/tcserve"}))
			info, err := os.Stat(s.File)
			must(t, err)
			if info.Mode().Perm() != 0o600 {
				t.Errorf("%s has mode %v", s.File, info.Mode())
			}
			must(t, os.Chmod(s.File, 0o644))
		}
		for _, want := range []bool{true, false} {
			if found, err := s.Uninstall(); found != want || err != nil || exists(s.File) {
				t.Errorf("%s: Uninstall = %t, %v; want %t, and no file", system, found, err, want)
			}
		}
		calls, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), "calls"))
		must(t, err)
		if got := strings.Join(regexp.MustCompile(`\b(enable|disable|restart|bootout|bootstrap)\b`).FindAllString(string(calls), -1), " "); got != want {
			t.Errorf("%s: the manager was told %q, want %q", system, got, want)
		}
	}
}

func TestAServiceHoldsOnlyItsOwnPort(t *testing.T) {
	for _, system := range systems {
		s := setUp(t, system)
		must(t, s.Install(Job{Program: "/bin/tcserve", Port: 8080}))
		for port, want := range map[uint16]bool{8080: true, 80: false, 8081: false} {
			if got, err := s.Holds(port); got != want || err != nil {
				t.Errorf("%s, port %d: got %t, %v", system, port, got, err)
			}
		}
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	for _, c := range []struct {
		systems       []string
		job           Job
		refusal, want string
	}{
		{systems, Job{Args: []string{"a\x1b"}}, "", `"a\x1b" has a character`},
		{systems, Job{Args: []string{"\xff"}}, "", "has a character"},
		{systems, Job{Env: map[string]string{"HF_TOKEN": "secret\uffff"}}, "", "HF_TOKEN has a character"},
		{systems, Job{}, "no such domain", "no such domain"},
		{[]string{"linux"}, Job{Program: "/o'brien/tcserve"}, "", "without quotes"},
	} {
		for _, system := range c.systems {
			s := setUp(t, system)
			t.Setenv("REFUSAL", c.refusal)
			err := s.Install(c.job)
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "secret") || exists(s.File) {
				t.Errorf("%s: got %v, want %q and no file", system, err, c.want)
			}
		}
	}
}

func TestAnotherDefinitionIsLeftAlone(t *testing.T) {
	for _, system := range systems {
		s := setUp(t, system)
		must(t, os.MkdirAll(filepath.Dir(s.File), 0o700))
		must(t, os.WriteFile(s.File, []byte("mine"), 0o600))
		installErr := s.Install(Job{})
		_, uninstallErr := s.Uninstall()
		if text, _ := os.ReadFile(s.File); installErr == nil || uninstallErr == nil || string(text) != "mine" {
			t.Errorf("%s: got %v and %v, and the file holds %q", system, installErr, uninstallErr, text)
		}
	}
}

const awkward = "a b\t\"c\" 'd' \\n $HOME ${HOME} $$ %h 100% ; <e>&amp;]]> 서울\r\n[Service]\nUser=root\\"

// installAwkward returns a job that has been installed, and skips the test if parser is not there to read it.
func installAwkward(t *testing.T, system, parser string) (Job, *Service) {
	t.Helper()
	if _, err := exec.LookPath(parser); err != nil {
		t.Skip("needs " + parser)
	}
	s := setUp(t, system)
	job := Job{Program: filepath.Join(t.TempDir(), "100% $of it"), Args: []string{awkward, ";", ""}, Env: map[string]string{"HF_TOKEN": awkward}}
	must(t, os.WriteFile(job.Program, nil, 0o700))
	must(t, s.Install(job))
	return job, s
}

func TestPythonReadsThePlist(t *testing.T) {
	python, _ := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output() // A shim may need the real HOME.
	job, s := installAwkward(t, "darwin", string(python))
	output, err := exec.Command(string(python), "-c", "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))", s.File).Output()
	must(t, err)
	type agent struct {
		ProgramArguments     []string
		EnvironmentVariables map[string]string
		KeepAlive            map[string]bool
		ThrottleInterval     int
	}
	var got agent
	must(t, json.Unmarshal(output, &got))
	want := agent{append([]string{job.Program}, job.Args...), job.Env, map[string]bool{"SuccessfulExit": false}, restartSeconds}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestSystemdReadsTheUnit(t *testing.T) {
	job, s := installAwkward(t, "linux", "systemd-analyze")
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	t.Setenv("SYSTEMD_LOG_LEVEL", "debug") // It then prints what it has read.
	output, err := exec.Command("systemd-analyze", "--user", "verify", s.File).CombinedOutput()
	if complaint := regexp.MustCompile(unitName + `:\d+:.*`).Find(output); err != nil || complaint != nil {
		t.Fatalf("%v %s\n%s", err, complaint, output)
	}
	// It prints a command as a shell would quote it.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\t", `\t`, "\r", `\r`, "\n", `\n`).Replace
	for _, want := range []string{
		fmt.Sprintf(`Command Line: "%s" "%s" ";" ""`+"\n", quoted(job.Program), quoted(awkward)),
		"Environment: HF_TOKEN=" + awkward + "\n",
		"Restart: on-failure",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("systemd did not read %q", want)
		}
	}
}
