# docs/building.md explains these targets. This file works with macOS's make 3.81.

SHELL := /bin/bash

# Starts a command that links against llama.cpp, which is installed first if need be.
WITH_LLAMA = exports=$$(scripts/env) && eval "$$exports" &&

.PHONY: build install uninstall dist test test-clients test-installs lint demo bench maskbench env clean

build:
	@$(WITH_LLAMA) go build -o bin/tcserve ./cmd/tcserve

install:
	@scripts/install

uninstall:
	@scripts/install --remove

dist:
	@scripts/dist

test:
	@$(WITH_LLAMA) scripts/test

test-clients:
	@$(WITH_LLAMA) scripts/test-clients $(CLIENTS)

test-installs:
	@scripts/test-installs

lint:
	@$(WITH_LLAMA) scripts/lint

demo: build
	@scripts/demo

bench: build
	@$(WITH_LLAMA) go build -o .build/bench ./internal/bench && exec .build/bench $${MODEL:+--model "$$MODEL"} $(BENCH)

maskbench:
	@go run ./internal/maskbench -data "$(DATA)" -vocab "$(VOCAB)" $(MASKBENCH)

# For plain go commands: eval "$(make -s env)"
env:
	@scripts/env

clean:
	rm -rf bin dist .build
