package wire

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"tcserve/chat"
)

// A Field is a place in a request's body. Reading it as the wrong type, or out of range, gives
// a zero result and records a fault that names the place, so a dialect reads straight through
// and [Decode] reports the first fault. Null is the same as absent.
type Field struct {
	value chat.JSON
	path  string
	usage *usage
	notes *notes
}

// notes are what all the fields of one body record.
type notes struct {
	fault  error
	places places
}

func newRoot(value chat.JSON) Field {
	return Field{notes: &notes{places: places{}}}.child(value, "", &usage{})
}

func (f Field) child(value chat.JSON, path string, u *usage) Field {
	if value.Kind() == chat.Null {
		value = chat.JSON{}
	}
	u.saw(value)
	return Field{value: value, path: path, usage: u, notes: f.notes}
}

// Refuse records a fault in this field, unless there is an earlier one.
func (f Field) Refuse(format string, args ...any) {
	if f.notes.fault == nil {
		f.notes.fault = chat.Invalidf(f.path, format, args...)
	}
}

// Expected records that this field is not what it must be, such as "a string".
func (f Field) Expected(what string) { f.Refuse("must be %s, not %s", what, describe(f.value)) }

// Kind returns the field's type.
func (f Field) Kind() chat.Kind { return f.value.Kind() }

// IsSet reports whether the field was sent.
func (f Field) IsSet() bool { return !f.value.IsZero() }

// Required returns the field, after recording a fault if it was not sent.
func (f Field) Required() Field {
	if !f.IsSet() {
		f.Refuse("is required")
	}
	return f
}

// JSON returns the field's value, whatever its type.
func (f Field) JSON() chat.JSON { return f.value }

// Object returns the whole of an object, such as a schema.
func (f Field) Object() chat.JSON {
	f.is(chat.Object, "an object")
	return f.value
}

// Get returns a member of an object.
func (f Field) Get(key string) Field {
	return f.child(f.Object().Get(key), join(f.path, key), f.usage.ask(key))
}

// Ignore marks members of an object as known, and of no consequence.
func (f Field) Ignore(keys ...string) {
	for _, key := range keys {
		f.usage.ask(key)
	}
}

// FirstOf returns the first of several spellings of a member that was sent.
func (f Field) FirstOf(keys ...string) Field {
	f.Ignore(keys...)
	for _, key := range keys {
		if member := f.Get(key); member.IsSet() {
			return member
		}
	}
	return f.Get(keys[0])
}

// Items iterates over an array, until there is a fault.
func (f Field) Items() iter.Seq[Field] {
	f.is(chat.Array, "an array")
	return func(yield func(Field) bool) {
		for i, item := range f.value.Items() {
			if f.notes.fault != nil || !yield(f.child(item, f.path+"["+strconv.Itoa(i)+"]", f.usage)) {
				return
			}
		}
	}
}

// Members iterates over an object whose keys are data, until there is a fault.
func (f Field) Members() iter.Seq2[string, Field] {
	return func(yield func(string, Field) bool) {
		for _, m := range f.Object().Members() {
			if f.notes.fault != nil || !yield(m.Key, f.child(m.Value, f.path+"["+Quote(m.Key)+"]", &usage{})) {
				return
			}
		}
	}
}

// Text returns a string, or "" if the field was not sent.
func (f Field) Text() string {
	if !f.is(chat.String, "a string") {
		return ""
	}
	return f.value.Text()
}

// OneOf returns a string that is one of the choices, or "" if the field was not sent.
func OneOf[S ~string](f Field, choices ...S) S {
	choice := S(f.value.Text())
	if f.Kind() == chat.String && slices.Contains(choices, choice) {
		return choice
	}
	if f.IsSet() {
		names := make([]string, len(choices))
		for i, c := range choices {
			names[i] = string(c)
		}
		f.Expected("one of " + strings.Join(names, ", "))
	}
	return ""
}

// Bool returns a boolean, or nil if the field was not sent.
func (f Field) Bool() *bool {
	if !f.is(chat.Bool, "true or false") {
		return nil
	}
	return new(f.value.IsTrue())
}

// BoolOr returns a boolean, or the fallback if the field was not sent.
func (f Field) BoolOr(fallback bool) bool {
	if b := f.Bool(); b != nil {
		return *b
	}
	return fallback
}

// Float returns a number from least to most, or nil if the field was not sent.
func (f Field) Float(least, most float64) *float64 {
	if !f.is(chat.Number, "a number") {
		return nil
	}
	n, _ := strconv.ParseFloat(f.value.Text(), 64) // Too large a number is infinite, and so out of range.
	if n < least || n > most {
		f.Refuse("must be from %s to %s, not %s", plain(least), plain(most), describe(f.value))
		return nil
	}
	return &n
}

// Int returns a whole number from least to most, or nil if the field was not sent.
func (f Field) Int(least, most int) *int {
	if f.Float(float64(least), float64(most)) == nil {
		return nil
	}
	if n := f.Int64(); n != nil {
		return new(int(*n))
	}
	return nil
}

// Int64 returns a whole number, or nil if the field was not sent. It takes 8.0 for 8.
func (f Field) Int64() *int64 {
	if !f.is(chat.Number, "a whole number") {
		return nil
	}
	if n, err := strconv.ParseInt(f.value.Text(), 10, 64); err == nil {
		return &n
	}
	n, _ := strconv.ParseFloat(f.value.Text(), 64)
	if n != math.Trunc(n) || math.Abs(n) >= math.MaxInt64 {
		f.Expected("a whole number that fits 64 bits")
		return nil
	}
	return new(int64(n))
}

// is reports whether the field is of a kind, and records a fault if it is of another.
func (f Field) is(kind chat.Kind, what string) bool {
	if f.IsSet() && f.Kind() != kind {
		f.Expected(what)
	}
	return f.Kind() == kind
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func plain(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
