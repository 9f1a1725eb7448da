package schema

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"tcserve/chat"
	"tcserve/grammar/schema/pattern"
)

// Limits on checking one value. References and backtracking can make the libraries' work
// exponential, and neither library counts its steps, so a clock ends it.
const (
	checkTimeout    = time.Second
	maxBacktracking = 1 << 22 // Slots of a pattern's stack. A repeated group takes about ten a round.
)

// clockFormat is a format of our own that stands in each subschema, and looks at the clock.
const clockFormat = "tcserve-clock"

var errTooCostly = fmt.Errorf("checking the value against the schema takes more than %v or too much backtracking", checkTimeout)

// A checker validates values with the library. Its hooks end a check by panicking with errTooCostly.
type checker struct {
	mu       sync.Mutex
	schema   *jsonschema.Schema
	deadline time.Time
}

// noLoader keeps the library from reading files or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errDangling }

func newChecker(restated any) (*checker, error) {
	c, library := &checker{}, jsonschema.NewCompiler()
	library.UseLoader(noLoader{})
	library.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		re, err := compileRegexp(source)
		return timedRegexp{re, c}, err
	})
	library.DefaultDraft(jsonschema.Draft2020)
	library.AssertFormat()
	library.RegisterFormat(&jsonschema.Format{Name: clockFormat, Validate: func(any) error {
		c.timeLeft()
		return nil
	}})
	err := library.AddResource(defaultBase.String(), restated)
	if err == nil {
		c.schema, err = library.Compile(defaultBase.String())
	}
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be checked: %w", err)
	}
	return c, nil
}

func (c *checker) timeLeft() time.Duration {
	left := time.Until(c.deadline)
	if left <= 0 {
		panic(errTooCostly)
	}
	return left
}

func (c *checker) check(value chat.JSON) (err error) {
	if !hasSaneNumbers(value) {
		return errors.New("a number is beyond the range of float64")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); !errors.Is(err, errTooCostly) {
				panic(cause)
			}
		}
	}()
	c.deadline = time.Now().Add(checkTimeout)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](c.schema.Validate(plain(value))); ok {
		return firstCause(failure)
	}
	return nil
}

func hasSaneNumbers(v chat.JSON) bool {
	_, sane := numberIn(v)
	sane = sane || v.Kind() != chat.Number
	for _, item := range v.Items() {
		sane = sane && hasSaneNumbers(item)
	}
	for _, m := range v.Members() {
		sane = sane && hasSaneNumbers(m.Value)
	}
	return sane
}

var english = message.NewPrinter(language.English)

// firstCause returns one line that says where the value fails, and how.
func firstCause(e *jsonschema.ValidationError) error {
	for len(e.Causes) > 0 && !strings.HasSuffix(strings.Join(e.ErrorKind.KeywordPath(), ""), "oneOf") {
		e = e.Causes[0]
	}
	return fmt.Errorf("at %s: %.500s", pointerTo(e.InstanceLocation), e.ErrorKind.LocalizedString(english))
}

// compileRegexp reads a pattern as ECMAScript or, failing that, as what Python and Go programs
// write, such as (?i), \A or a needless backslash.
func compileRegexp(source string) (*regexp2.Regexp, error) {
	if len(source) > pattern.MaxBytes {
		return nil, pattern.ErrTooLong
	}
	source = pattern.Respell(source)
	limit := regexp2.OptionMaxBacktrackingStackSize(maxBacktracking)
	if re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode, limit); err == nil {
		return re, nil
	}
	return regexp2.Compile(source, regexp2.RE2, limit)
}

func isRegexp(source string) bool {
	_, err := compileRegexp(source)
	return err == nil
}

type timedRegexp struct {
	*regexp2.Regexp
	checker *checker
}

func (r timedRegexp) MatchString(s string) bool {
	r.MatchTimeout = r.checker.timeLeft()
	matched, err := r.Regexp.MatchString(s)
	if err != nil {
		panic(errTooCostly)
	}
	return matched
}
