package schema

var CompileRegexp = compileRegexp
