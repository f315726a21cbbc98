version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    depguard:
      # Imports run one way:
      # cmd > tui > drill > app > runner > steps > providers, evidence, detect > incident
      rules:
        incident:
          files: ["**/internal/incident/*.go"]
          list-mode: strict
          allow: [$gostd]
        providers-evidence-detect:
          files: ["**/providers/**", "**/evidence/**", "**/internal/detect/**"]
          deny:
            - pkg: firebreak/steps
            - pkg: firebreak/playbooks
            - pkg: firebreak/internal/app
            - pkg: firebreak/internal/drill
            - pkg: firebreak/tui
        steps:
          files: ["**/steps/**", "!$test"]
          deny:
            - pkg: firebreak/playbooks
            - pkg: firebreak/internal/app
            - pkg: firebreak/internal/drill
            - pkg: firebreak/tui
            - pkg: os/exec
              desc: only providers touch the outside world
            - pkg: golang.org/x/sys
              desc: only providers touch the outside world
        runner:
          files: ["**/playbooks/**"]
          deny:
            - pkg: firebreak/internal/app
            - pkg: firebreak/internal/drill
            - pkg: firebreak/tui
        app:
          files: ["**/internal/app/**"]
          deny:
            - pkg: firebreak/internal/drill
            - pkg: firebreak/tui
        drill:
          files: ["**/internal/drill/**"]
          deny:
            - pkg: firebreak/tui
        charm:
          files: ["$all", "!**/tui/**"]
          deny:
            - pkg: github.com/charmbracelet
              desc: Bubble Tea stays inside tui
        gopsutil:
          files: ["$all", "!**/providers/host/**"]
          deny:
            - pkg: github.com/shirou/gopsutil
              desc: gopsutil stays inside providers/host
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [firebreak]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
