// Package e2e tests the real binary, on real llama.cpp, through OpenAI's Go SDK.
//
// Most tests run a tiny random Qwen3.5 hybrid whose words are scripted. The script only tilts the
// logits, so where it asks for something that the grammar forbids, the grammar wins. Tests share
// servers and run one at a time. None depends on how fast the machine is.
//
// Run them with make test, or with go test after eval "$(make -s env)". The noise test makes a
// few calls by default, and with -noise 1000 a thousand in each format.
package e2e
