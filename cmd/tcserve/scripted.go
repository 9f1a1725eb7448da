//go:build scripted

package main

import (
	"os"

	"tcserve/engine"
	"tcserve/engine/scheduler"
	"tcserve/internal/scripted"
)

var director = scripted.NewDirector(os.Getenv("TCSERVE_SCRIPT"))

// intercept makes the model say what the file named by TCSERVE_SCRIPT tells it to.
func intercept(d scheduler.Device, m *engine.Model) scheduler.Device {
	return director.Direct(d, m.Vocab, m)
}
