package wire

import (
	"log/slog"
	"sync"

	"tcserve/chat"
)

// A usage gathers the objects found at one place in a body, such as all of its messages, and
// the keys that the dialect asked of them. What was never asked for is unknown.
type usage struct {
	objects []chat.JSON
	asked   map[string]*usage
}

func (u *usage) saw(value chat.JSON) {
	if value.Kind() == chat.Object {
		u.objects = append(u.objects, value)
	}
}

func (u *usage) ask(key string) *usage {
	if u.asked == nil {
		u.asked = map[string]*usage{}
	}
	if u.asked[key] == nil {
		u.asked[key] = &usage{}
	}
	return u.asked[key]
}

func (u *usage) logUnknown(path string) {
	if u.asked == nil { // Taken whole, as a schema is.
		return
	}
	for _, object := range u.objects {
		for _, m := range object.Members() {
			if u.asked[m.Key] == nil && m.Value.Kind() != chat.Null {
				LogIgnored("unknown request field", join(path, clip(m.Key)))
			}
		}
	}
	for key, member := range u.asked {
		member.logUnknown(join(path, key))
	}
}

// maxIgnored bounds the memory and the log that a client can fill with made-up names.
const maxIgnored = 256

var ignored = struct {
	sync.Mutex
	lines map[string]bool
}{lines: map[string]bool{}}

// LogIgnored says that something a client named is being ignored, the first time that it is.
func LogIgnored(what, name string) {
	ignored.Lock()
	defer ignored.Unlock()
	if len(ignored.lines) == maxIgnored {
		return
	}
	line := "ignoring " + what + " " + Quote(name)
	if !ignored.lines[line] {
		ignored.lines[line] = true
		slog.Warn(line)
	}
}
