package turn

import (
	"fmt"
	"runtime"
	"testing"

	"tcserve/chat"
	"tcserve/parser"
)

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestACompiledToolIsChargedWhatItHolds(t *testing.T) {
	const tools = 50
	format, _ := parser.Named("qwen3_coder")
	protocol := parser.NewProtocol(format, parser.Frame{}, func(string) bool { return false })
	for _, arguments := range []int{0, 2, 10, 60} {
		p, charged, before := newPlanner(t, config(thinker)), 0, liveBytes()
		for i := range tools {
			properties := chat.NewObject()
			for j := range arguments {
				properties = properties.With(fmt.Sprint("p", i, "_", j), chat.MustParseJSON(`{"type":"string","maxLength":40}`))
			}
			tool := chat.Tool{Name: fmt.Sprint("f", i), Strict: true, Parameters: chat.NewObject().With("properties", properties)}
			c, err := p.compileTool(tool, protocol, "tools")
			if err != nil {
				t.Fatal(err)
			}
			charged += c.bytes()
		}
		if held := liveBytes() - before; held > charged || held < charged/8 {
			t.Errorf("with %d arguments a tool holds %d bytes, and is charged %d", arguments, held/tools, charged/tools)
		}
		runtime.KeepAlive(p)
	}
}
