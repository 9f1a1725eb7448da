//go:build !scripted

package main

import (
	"tcserve/engine"
	"tcserve/engine/scheduler"
)

// intercept is set only in the build that tests use.
var intercept func(scheduler.Device, *engine.Model) scheduler.Device
