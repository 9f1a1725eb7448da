package eval

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// A key says which trial a transcript is of. Expected calls and answers are no part of it, so
// correcting them costs no new trial.
type key struct {
	Case     string        `json:"case"`
	Question string        `json:"question"` // A digest.
	Setup    string        `json:"setup"`    // A digest of the target and the settings.
	Server   trial.Server  `json:"server"`
	Variant  trial.Variant `json:"variant"`
}

type record struct {
	Key        key              `json:"trial"`
	Transcript trial.Transcript `json:"transcript"`
}

// recordStart is how every line of a journal begins.
const recordStart = `{"trial":`

func digest(values ...any) string {
	text, _ := json.Marshal(values, chat.Lenient) // They are all plain data.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// A Journal is a file of transcripts, one on each line, that only grows. A trial's last line counts.
type Journal struct {
	file        *os.File
	transcripts map[key]trial.Transcript
	servers     map[string]trial.Server // The last that answered, by setup.
	temporary   bool
}

// OpenTemporaryJournal opens an experiment's own file in the user's cache. It lasts until
// [Journal.Reported], so that only a run that was interrupted is resumed.
func OpenTemporaryJournal(e *Experiment) (*Journal, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("%w; name a file with --results", err)
	}
	dir := filepath.Join(cache, "tcserve-eval")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	j, err := OpenJournal(filepath.Join(dir, e.id()+".jsonl"))
	if err == nil {
		j.temporary = true
	}
	return j, err
}

// OpenJournal creates the file if need be, and keeps other runs out of it.
func OpenJournal(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, transcripts: map[key]trial.Transcript{}, servers: map[string]trial.Server{}}
	if err := j.load(); err != nil {
		file.Close()
		return nil, err
	}
	return j, nil
}

func (j *Journal) load() error {
	if info, err := j.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file, which results have to be read back from", j.file.Name())
	}
	if err := syscall.Flock(int(j.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("another run is using %s: %w", j.file.Name(), err)
	}
	text, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	if n := min(len(text), len(recordStart)); string(text[:n]) != recordStart[:n] {
		return fmt.Errorf("%s holds something other than results", j.file.Name())
	}
	whole := text[:bytes.LastIndexByte(text, '\n')+1] // A crash may have left part of a line.
	if err := suite.EachLine(j.file.Name(), string(whole), func(_ int, r record) error {
		j.note(r)
		return nil
	}); err != nil {
		return err
	}
	return j.file.Truncate(int64(len(whole)))
}

func (j *Journal) note(r record) {
	j.transcripts[r.Key], j.servers[r.Key.Setup] = r.Transcript, r.Key.Server
}

func (j *Journal) add(r record) error {
	j.note(r)
	line, err := json.Marshal(r, chat.Lenient)
	if err == nil {
		_, err = j.file.Write(append(line, '\n'))
	}
	return err
}

// Reported says that the transcripts have served their purpose.
func (j *Journal) Reported() { clear(j.transcripts) }

// Close releases the file, and deletes a temporary one that has nothing to resume.
func (j *Journal) Close() {
	if j.temporary && len(j.transcripts) == 0 {
		_ = os.Remove(j.file.Name()) // At worst the next run recalls it, and says so.
	}
	j.file.Close()
}
