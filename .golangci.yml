version: "2"

run:
  build-tags: [scripted, clients]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocognit
    - godox
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [forbidigo, gocognit]
  settings:
    forbidigo:
      forbid: [{pattern: ^os\.Executable$, msg: "use self.Path, which also works in a bundle"}]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-strings
        - name: file-length-limit
          arguments: [{max: 500}]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    # Which of our packages each one may import. A name covers its sub-packages. Tests may import more.
    depguard:
      rules:
        chat:
          list-mode: lax
          files: ["${base-path}/chat/**", "!$test"]
          allow: [tcserve/chat]
          deny: &ours [{pkg: tcserve/, desc: it crosses the layers in docs/architecture.md}]
        vocab:
          list-mode: lax
          files: ["${base-path}/vocab/**", "!$test"]
          allow: [tcserve/vocab]
          deny: *ours
        llama:
          list-mode: lax
          files: ["${base-path}/llama/**", "!$test"]
          allow: [tcserve/llama]
          deny: *ours
        grammar:
          list-mode: lax
          files: ["${base-path}/grammar/**", "!$test"]
          allow: [tcserve/grammar, tcserve/vocab, tcserve/chat]
          deny: *ours
        template:
          list-mode: lax
          files: ["${base-path}/template/**", "!$test"]
          allow: [tcserve/template, tcserve/chat]
          deny: *ours
        parser:
          list-mode: lax
          files: ["${base-path}/parser/**", "!$test"]
          allow: [tcserve/parser, tcserve/chat, tcserve/grammar]
          deny: *ours
        turn:
          list-mode: lax
          files: ["${base-path}/turn/**", "!$test"]
          allow: [tcserve/turn, tcserve/chat, tcserve/template, tcserve/parser, tcserve/grammar, tcserve/vocab]
          deny: *ours
        engine:
          list-mode: lax
          files: ["${base-path}/engine/**", "!$test"]
          allow: [tcserve/engine, tcserve/chat, tcserve/turn, tcserve/grammar, tcserve/vocab, tcserve/llama]
          deny: *ours
        server:
          list-mode: lax
          files: ["${base-path}/server/*.go", "!$test"]
          allow: [tcserve/server, tcserve/chat]
          deny: *ours
        dialects:
          list-mode: lax
          files: ["${base-path}/server/*/**", "!$test"]
          allow: [tcserve/server/wire, tcserve/chat]
          deny: *ours
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/{maskbench,scripted}/**", "!$test"]
          allow: [tcserve/internal, tcserve/chat]
          deny: *ours
        maskbench:
          list-mode: lax
          files: ["${base-path}/internal/maskbench/**", "!$test"]
          allow: [tcserve/internal, tcserve/chat, tcserve/grammar, tcserve/vocab]
          deny: *ours
        scripted:
          list-mode: lax
          files: ["${base-path}/internal/scripted/**", "!$test"]
          allow: [tcserve/engine/scheduler, tcserve/vocab]
          deny: *ours
