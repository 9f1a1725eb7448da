package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"tcserve/chat"
)

// Limits on checking one value. The library has none, and references can make its work exponential.
const (
	baseVisits    = 5000 // References followed, and more for each byte of the value.
	visitsPerByte = 10
	matchTimeout  = 250 * time.Millisecond
)

// visitFormat is a format of our own that stands beside each reference, and counts its uses.
const visitFormat = "tcserve-visit"

var errTooCostly = errors.New("checking the value against the schema takes too long")

// A checker validates values with the library.
type checker struct {
	mu     sync.Mutex
	schema *jsonschema.Schema
	visits int // How many more references may be followed.
}

// noLoader keeps the library from reading files or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errDangling }

func newChecker(doc *document, n *node, only TypeSet) (*checker, error) {
	c, library := &checker{}, jsonschema.NewCompiler()
	library.UseLoader(noLoader{})
	library.UseRegexpEngine(compileRegexp)
	library.DefaultDraft(jsonschema.Draft2020)
	library.AssertFormat()
	library.RegisterFormat(&jsonschema.Format{Name: visitFormat, Validate: c.visit})
	err := library.AddResource(defaultBase.String(), restate(doc, n, only))
	if err == nil {
		c.schema, err = library.Compile(defaultBase.String())
	}
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be checked: %w", err)
	}
	return c, nil
}

func (c *checker) visit(any) error {
	if c.visits--; c.visits < 0 {
		panic(errTooCostly)
	}
	return nil
}

func (c *checker) check(value chat.JSON) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); !errors.Is(err, errTooCostly) {
				panic(cause)
			}
		}
	}()
	if !hasSaneNumbers(value) {
		return errors.New("a number is beyond the range of float64")
	}
	c.visits = baseVisits + visitsPerByte*len(value.String())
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
	return fmt.Errorf("at %s: %s", pointerTo(e.InstanceLocation), e.ErrorKind.LocalizedString(english))
}

// compileRegexp prefers Go's engine, which takes linear time, and backtracks only for a pattern that needs it.
func compileRegexp(source string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(source); err == nil {
		return re, nil
	}
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = matchTimeout
	return backtracker{re}, nil
}

type backtracker struct{ *regexp2.Regexp }

func (b backtracker) MatchString(s string) bool {
	matched, err := b.Regexp.MatchString(s)
	if err != nil {
		panic(errTooCostly)
	}
	return matched
}
