version: "2"

run:
  build-tags: [slow]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    errorlint:
      # %v keeps a cause out of errors.Is on purpose.
      errorf: false
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers, lowest first. Each imports only those before it, and its own
      # internal packages. A trailing $ matches one package, not those under it.
      rules:
        objstore:
          list-mode: lax
          files: ["${config-path}/objstore/*.go", "${config-path}/objstore/internal/**", "!$test"]
          allow: [lineal/objstore/internal]
          deny: &later
            - pkg: lineal/
              desc: a package imports only the layers before its own
        journal:
          list-mode: lax
          files: ["${config-path}/objstore/journal/**", "!$test"]
          allow: [lineal/objstore$, lineal/objstore/internal, lineal/objstore/journal]
          deny: *later
        storetest:
          list-mode: lax
          files: ["${config-path}/objstore/storetest/**", "!$test"]
          allow: [lineal/objstore]
          deny: *later
        snapshot:
          list-mode: lax
          files: ["${config-path}/snapshot/*.go", "${config-path}/snapshot/internal/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot/internal]
          deny: *later
        table:
          list-mode: lax
          files: ["${config-path}/snapshot/table/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot]
          deny: *later
        # flows serves the forms, so it goes by their rule.
        lineage:
          list-mode: lax
          files: ["${config-path}/lineage/*.go", "${config-path}/lineage/internal/**", "!${config-path}/lineage/internal/flows/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot, lineal/lineage/internal]
          deny: *later
        lineage-forms:
          list-mode: lax
          files: ["${config-path}/lineage/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot, lineal/lineage]
          deny: *later
        repro:
          list-mode: lax
          files: ["${config-path}/repro/*.go", "${config-path}/repro/internal/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot, lineal/lineage, lineal/repro/internal, lineal/repro/python]
          deny: *later
        adopt:
          list-mode: lax
          files: ["${config-path}/repro/adopt/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot, lineal/lineage, lineal/repro]
          deny: *later
        audit:
          list-mode: lax
          files: ["${config-path}/repro/audit/**", "!$test"]
          allow: [lineal/objstore, lineal/snapshot, lineal/lineage, lineal/repro]
          deny: *later
