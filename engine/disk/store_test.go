package disk

import (
	"bytes"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tcserve/vocab"
)

func keyOf(n vocab.Token) Key { return Key{Tokens: []vocab.Token{1, 2, n}, Start: 1} }

func stateOf(n vocab.Token) []byte { return bytes.Repeat([]byte{byte(n)}, 1000) }

func newOptions(t *testing.T) Options {
	t.Helper()
	return Options{Dir: filepath.Join(t.TempDir(), "prompts"), MaxBytes: 1 << 20, MaxAge: time.Hour}
}

func open(t *testing.T, o Options, identity string) (*Store, []Key) {
	t.Helper()
	s, keys, err := Open(o, identity)
	if err != nil {
		t.Fatal(err)
	}
	return s, keys
}

// fill stores entries, and returns their paths.
func fill(t *testing.T, o Options, identity string, entries ...vocab.Token) []string {
	t.Helper()
	s, _ := open(t, o, identity)
	defer s.Close()
	var paths []string
	for _, n := range entries {
		paths = append(paths, s.path(s.Put(keyOf(n), stateOf(n))))
	}
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnEntryOutlivesItsStoreAndOnlyItsOwnerCanReadIt(t *testing.T) {
	o := newOptions(t)
	path := fill(t, o, "model", 7)[0]
	s, keys := open(t, o, "model")
	defer s.Close()
	state, err := s.Get(s.Name(keyOf(7)))
	if diff := cmp.Diff([]Key{keyOf(7)}, keys); diff != "" || err != nil || !bytes.Equal(state, stateOf(7)) {
		t.Errorf("keys: %s; state of %d bytes, %v", diff, len(state), err)
	}
	for _, name := range []string{o.Dir, path} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

func TestAnyDamageIsAMiss(t *testing.T) {
	o := newOptions(t)
	paths := fill(t, o, "model", 7, 8)
	good, _ := os.ReadFile(paths[0])
	other, _ := os.ReadFile(paths[1])
	damaged := [][]byte{nil, other, good[:5], good[:len(good)-1], append(slices.Clone(good), 0)}
	for i := range 40 {
		flipped := slices.Clone(good)
		flipped[i] ^= 0x80
		damaged = append(damaged, flipped)
	}
	for i, content := range damaged {
		must(t, os.WriteFile(paths[0], content, 0o600))
		s, _ := open(t, o, "model")
		name := s.Name(keyOf(7))
		if _, err := s.Get(name); err == nil || s.Has(name) {
			t.Errorf("damage %d went unnoticed", i)
		}
		s.Close()
	}
}

func TestAnotherModelsEntriesAreNotOurs(t *testing.T) {
	o := newOptions(t)
	foreign := fill(t, o, "another model", 7)[0]
	s, keys := open(t, o, "model")
	defer s.Close()
	if len(keys) != 0 || s.path(s.Name(keyOf(7))) == foreign {
		t.Errorf("found %v", keys)
	}
}

func TestLimitsRemoveTheLeastRecentlyUsed(t *testing.T) {
	o := newOptions(t)
	paths := fill(t, o, "model", 1, 2, 3, 4)
	abandoned := paths[0] + ".123"
	must(t, os.WriteFile(abandoned, nil, 0o600))
	for path, age := range map[string]int{paths[0]: 30, paths[1]: 20, paths[2]: 10, paths[3]: 90, abandoned: 15} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Duration(age)*time.Minute)))
	}

	o.MaxBytes = 3500
	s, keys := open(t, o, "model")
	if len(keys) != 3 {
		t.Errorf("%d entries have not expired, want 3", len(keys))
	}
	s.Touch([]string{s.Name(keyOf(1))})
	s.Put(keyOf(5), stateOf(5))
	s.Close()
	for n, want := range map[vocab.Token]bool{1: true, 2: false, 3: true, 4: false, 5: true} {
		if s.Has(s.Name(keyOf(n))) != want {
			t.Errorf("entry %d: kept should be %t", n, want)
		}
	}
	if summary, _ := Summarize(o.Dir); summary.Entries != 3 || summary.Bytes > o.MaxBytes {
		t.Errorf("the folder holds %+v", summary)
	}
}

// The cache gives up its own copy of what is written, so even a moment of that would lose state.
func TestAFailedWriteIsAMissAndNeverSeemsWritten(t *testing.T) {
	o := newOptions(t)
	s, _ := open(t, o, "model")
	defer s.Close()
	must(t, os.Remove(o.Dir))
	for n := range vocab.Token(500) {
		for name := s.Put(keyOf(n), stateOf(n)); s.Has(name); runtime.Gosched() {
			if s.Written(name) {
				t.Fatalf("entry %d seemed written", n)
			}
		}
	}
}

func TestClearLeavesOtherFiles(t *testing.T) {
	o := newOptions(t)
	fill(t, o, "model", 1)
	fill(t, o, "another model", 1)
	must(t, os.WriteFile(filepath.Join(o.Dir, "notes.state"), nil, 0o600))
	if summary, _ := Summarize(o.Dir); summary.Entries != 2 || summary.Models != 2 {
		t.Errorf("the folder holds %+v", summary)
	}
	must(t, Clear(o.Dir))
	if left, _ := os.ReadDir(o.Dir); len(left) != 1 || left[0].Name() != "notes.state" {
		t.Errorf("left %v", left)
	}
}

// FuzzEntry overwrites part of a real entry's file, and cuts it short.
func FuzzEntry(f *testing.F) {
	f.Add([]byte{}, uint8(0), uint8(0))
	f.Add([]byte{0xff, 0xff, 0xff}, uint8(4), uint8(0))
	f.Add([]byte{1}, uint8(30), uint8(3))
	key, state := Key{Tokens: []vocab.Token{5, 6, 7}, Start: 1}, []byte("the state of three tokens")
	options := Options{Dir: f.TempDir(), MaxBytes: 1 << 20, MaxAge: time.Hour}
	f.Fuzz(func(t *testing.T, damage []byte, at, cut uint8) {
		writer, _, _ := Open(options, "model")
		name := writer.Name(key)
		writer.Close()
		content := slices.Concat(key.encode(crc32.Checksum(state, castagnoli)), state)
		start := int(at) % len(content)
		damaged := slices.Concat(content[:start], damage, content[min(start+len(damage), len(content)):])
		damaged = damaged[:len(damaged)-int(cut)%len(damaged)]
		if err := os.WriteFile(writer.path(name), damaged, 0o600); err != nil {
			t.Fatal(err)
		}

		reader, keys, _ := Open(options, "model")
		defer reader.Close()
		got, err := reader.Get(name)
		if (err == nil) != bytes.Equal(damaged, content) || err == nil && !bytes.Equal(got, state) {
			t.Errorf("read %q, %v", got, err)
		}
		if len(keys) > 0 && reader.Name(keys[0]) != name {
			t.Errorf("listed %v", keys)
		}
	})
}
