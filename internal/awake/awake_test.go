package awake

import (
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestHoldsShareOneAssertion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var begun, ended atomic.Int32
		k := keeper{begin: func() func() {
			begun.Add(1)
			return func() { ended.Add(1) }
		}}
		after := func(wait time.Duration, situation string, wantBegun, wantEnded int32) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			if begun.Load() != wantBegun || ended.Load() != wantEnded {
				t.Fatalf("%s: %d begun and %d ended, want %d and %d", situation, begun.Load(), ended.Load(), wantBegun, wantEnded)
			}
		}

		first, second := k.hold(), k.hold()
		first()
		first()
		after(time.Hour, "one of two holds released twice", 1, 0)
		second()
		after(linger/2, "a short pause", 1, 0)
		third := k.hold()
		after(time.Hour, "a hold taken in the pause", 1, 0)
		third()
		after(linger, "a long pause", 1, 1)
		k.hold()
		after(0, "a later hold", 2, 1)
	})
}

func TestMacOSSeesTheAssertion(t *testing.T) {
	if runtime.GOOS != "darwin" {
		t.Skip("needs macOS")
	}
	defer caffeinate()()
	for range 100 {
		assertions, err := exec.Command("pmset", "-g", "assertions").Output()
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(assertions), "(caffeinate)") {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Error("pmset lists no assertion by caffeinate")
}
