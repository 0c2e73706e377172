version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - godox
    - lll
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        product:
          files: ["**/cmd/**", "**/internal/**", "**/pkg/**", "!$test"]
          deny:
            - pkg: github.com/driftd/driftd/test
              desc: test code stays out of the binary
        comparison:
          files: ["**/pkg/compare/**", "!$test"]
          deny:
            - pkg: k8s.io/client-go
              desc: a verdict is a pure function of values already fetched
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: (^test/|_test\.go$) # a case or a manifest reads best on one line
        linters: [lll]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/driftd/driftd]
