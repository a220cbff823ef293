version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # Imports go one way: cmd, server, graph and mcp, manage, sources, runs and alerts, dispatch, budget, store, the pure packages, core.
      rules:
        gorm:
          files: ["!**/internal/store/**"]
          deny:
            - {pkg: gorm.io, desc: only the store imports GORM}
        internal:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: rouse/server, desc: imports go down}
            - {pkg: rouse/graph, desc: imports go down}
            - {pkg: rouse/internal/mcp, desc: imports go down}
            - {pkg: rouse/internal/upkeep, desc: only the commands work on a database as a whole}
        transports:
          files: ["**/graph/**", "**/internal/mcp/**", "!$test"]
          deny:
            - {pkg: rouse/server, desc: imports go down}
            - {pkg: rouse/internal/dispatch, desc: resolvers and tools go through manage}
            - {pkg: rouse/internal/run, desc: resolvers and tools go through manage}
        clients:
          files: ["**/internal/cli/**", "**/internal/remote/**", "!$test"]
          deny:
            - {pkg: rouse/internal/manage, desc: client commands go through the API}
            - {pkg: rouse/internal/store, desc: client commands go through the API}
        workers:
          files: ["**/internal/source/**", "**/internal/run/**", "**/internal/alert/**", "**/internal/deliver/**", "**/internal/upkeep/**", "!$test"]
          deny:
            - {pkg: rouse/internal/manage, desc: imports go down}
            - {pkg: rouse/internal/provider, desc: the server hands providers in as core.Model}
        dispatch:
          files: ["**/internal/dispatch/**", "**/internal/budget/**", "**/internal/store/**", "!$test"]
          deny:
            - {pkg: rouse/internal/manage, desc: imports go down}
            - {pkg: rouse/internal/source, desc: imports go down}
            - {pkg: rouse/internal/run, desc: imports go down}
        budget:
          files: ["**/internal/budget/**", "!$test"]
          deny:
            - {pkg: rouse/internal/dispatch, desc: imports go down}
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - {pkg: rouse/internal/dispatch, desc: imports go down}
            - {pkg: rouse/internal/budget, desc: imports go down}
        pure:
          files: ["**/internal/core/**", "**/internal/match/**", "**/internal/cron/**", "**/internal/trigger/**", "**/internal/manifest/**", "**/internal/provider/**", "!$test"]
          deny:
            - {pkg: rouse/internal/store, desc: these packages know no database}
            - {pkg: rouse/internal/source, desc: imports go down}
        core:
          files: ["**/internal/core/**", "!$test"]
          deny:
            - {pkg: rouse/, desc: core imports nothing of Rouse}

formatters:
  enable: [gofmt]
