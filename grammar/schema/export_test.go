package schema

import (
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// CompileRegexp is the validator's engine, with no hurry.
func CompileRegexp(source string) (jsonschema.Regexp, error) {
	re, err := compileRegexp(source)
	return timedRegexp{re, &checker{deadline: time.Now().Add(time.Hour)}}, err
}
