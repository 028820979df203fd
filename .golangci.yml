version: "2"

run:
  build-tags: [integration]
  allow-parallel-runners: true
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        # An interface's method reads better with its parameters named.
        - name: unused-parameter
          disabled: true
  exclusions:
    rules:
      # Deferred clean-up has nobody to report to. Code that writes checks Close in line.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback|Unlock|Remove|RemoveAll)\('

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
