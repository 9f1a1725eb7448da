// Package disk keeps saved model state in a folder, so that the prompt cache outlives the process.
//
// Each entry is one file, named by a hash of the model's identity and the entry's key, written
// under a temporary name and renamed. A file is believed only if its name matches its key and
// its state matches its checksum, so one that is foreign, cut short or damaged is a miss. Servers
// may share a folder. Keys spell out users' prompts, so only the owner can read anything here.
package disk

import (
	"bytes"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// MaxPending bounds the bytes that wait in memory to be written, unless one entry is larger.
const MaxPending = 512 << 20

// format changes whenever files are laid out differently, which makes older ones foreign.
const format = "1"

// Options say where entries are kept, and for how long.
type Options struct {
	Dir      string
	MaxBytes int64
	MaxAge   time.Duration // Since the last use.
}

// A Store is the entries of one model. It is safe for concurrent use, and only Get, Remove,
// Flush and Close wait for the disk.
type Store struct {
	options Options
	prefix  string
	tasks   chan func()
	stopped chan struct{}

	mu           sync.Mutex
	entries      map[string][]byte // By name; the state is nil once it has been written.
	pendingBytes int
}

// Open returns the store of the model that identity describes, and the keys that it holds.
func Open(o Options, identity string) (*Store, []Key, error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, nil, err
	}
	s := &Store{
		options: o,
		prefix:  digest([]byte(format + identity)),
		tasks:   make(chan func(), 1024),
		stopped: make(chan struct{}),
		entries: map[string][]byte{},
	}
	var keys []Key
	for _, f := range s.prune() {
		if key, ok := s.keyOf(f.Name()); ok {
			s.entries[f.Name()] = nil
			keys = append(keys, key)
		}
	}
	go s.work()
	return s, keys, nil
}

// Close finishes the writes that are waiting.
func (s *Store) Close() {
	close(s.tasks)
	<-s.stopped
}

// Name returns the name of the entry for a key.
func (s *Store) Name(key Key) string { return s.prefix + "-" + digest(key.encode(0)) + suffix }

// Has reports whether an entry is stored, as far as this process knows.
func (s *Store) Has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.entries[name]
	return ok
}

// Written reports whether an entry is stored and its write is known to have succeeded.
func (s *Store) Written(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending, ok := s.entries[name]
	return ok && pending == nil
}

// Flush waits for the writes that have been started.
func (s *Store) Flush() {
	done := make(chan struct{})
	s.tasks <- func() { close(done) }
	<-done
}

// Put starts to write an entry and returns its name, or "" if too much is waiting already.
// Neither the key nor the state may change afterwards.
func (s *Store) Put(key Key, state []byte) string {
	name := s.Name(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.entries[name]; ok {
		return name
	}
	if crowded := s.pendingBytes > 0 && s.pendingBytes+len(state) > MaxPending; crowded || !s.start(func() { s.write(name, key, state) }) {
		return ""
	}
	s.entries[name] = state
	s.pendingBytes += len(state)
	return name
}

// Get returns an entry's state. An entry that cannot be read is removed.
func (s *Store) Get(name string) ([]byte, error) {
	s.mu.Lock()
	state := s.entries[name]
	s.mu.Unlock()
	if state != nil {
		return state, nil
	}
	state, err := s.read(name)
	if err != nil {
		s.Remove(name)
	}
	return state, err
}

// Touch marks entries as used, the last most recently.
func (s *Store) Touch(names []string) {
	s.start(func() {
		for _, name := range names {
			s.stamp(name)
		}
	})
}

func (s *Store) stamp(name string) {
	_ = os.Chtimes(s.path(name), time.Time{}, time.Now()) // A missing file shows when it is read.
}

// Remove deletes an entry.
func (s *Store) Remove(name string) {
	s.mu.Lock()
	delete(s.entries, name)
	s.mu.Unlock()
	_ = os.Remove(s.path(name)) // Another server may have been first.
}

func (s *Store) path(name string) string { return filepath.Join(s.options.Dir, name) }

func (s *Store) start(task func()) bool {
	select {
	case s.tasks <- task:
		return true
	default:
		return false
	}
}

// work runs the tasks in order, and expires entries even while the server is quiet.
func (s *Store) work() {
	defer close(s.stopped)
	for {
		select {
		case task, ok := <-s.tasks:
			if !ok {
				return
			}
			task()
		case <-time.After(time.Hour):
			s.prune()
		}
	}
}

func (s *Store) write(name string, key Key, state []byte) {
	err := writeFile(s.path(name), key.encode(crc32.Checksum(state, castagnoli)), state)
	if err != nil {
		slog.Debug("prompt cache entry not written", "error", err)
	}
	s.stamp(name) // Linux's own stamps lag the clock, so the file could seem older than those just touched.
	s.mu.Lock()
	s.pendingBytes -= len(state)
	if err == nil {
		s.entries[name] = nil
	} else {
		delete(s.entries, name)
	}
	s.mu.Unlock()
	s.prune()
}

func (s *Store) read(name string) ([]byte, error) {
	content, err := os.ReadFile(s.path(name))
	if err != nil {
		return nil, err
	}
	rest := bytes.NewBuffer(content)
	key, checksum, err := readKey(rest)
	if err != nil || s.Name(key) != name || crc32.Checksum(rest.Bytes(), castagnoli) != checksum {
		return nil, errDamaged
	}
	return rest.Bytes(), nil
}

// keyOf returns the key of a file, if it is an entry of this store.
func (s *Store) keyOf(name string) (Key, bool) {
	if !strings.HasPrefix(name, s.prefix) {
		return Key{}, false
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return Key{}, false
	}
	defer file.Close()
	key, _, err := readKey(file)
	return key, err == nil && s.Name(key) == name
}
