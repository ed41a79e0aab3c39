version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - unconvert
  settings:
    staticcheck:
      # Messages for users are sentences, which ST1005 forbids.
      checks: ["all", "-ST1005", "-QF1001", "-QF1008"]
    depguard:
      # A package imports only from later layers; docs/architecture.md lists them.
      rules:
        wire:
          files: ["${base-path}/wire/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/wire
            - github.com/deltasql/deltasql/engine$
            - github.com/deltasql/deltasql/internal/scram
            - github.com/deltasql/deltasql/sql/ast
            - github.com/deltasql/deltasql/sql/function
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        engine:
          files: ["${base-path}/engine/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/engine/
            - github.com/deltasql/deltasql/internal/scram
            - github.com/deltasql/deltasql/pipeline
            - github.com/deltasql/deltasql/sql/
            - github.com/deltasql/deltasql/txn
            - github.com/deltasql/deltasql/catalog
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        engine-command:
          files: ["${base-path}/engine/command/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/engine/command/
            - github.com/deltasql/deltasql/internal/journal
            - github.com/deltasql/deltasql/internal/scram
            - github.com/deltasql/deltasql/pipeline
            - github.com/deltasql/deltasql/sql/
            - github.com/deltasql/deltasql/txn
            - github.com/deltasql/deltasql/catalog
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        engine-history:
          files: ["${base-path}/engine/history/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/internal/journal
            - github.com/deltasql/deltasql/sql/
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        journal:
          files: ["${base-path}/internal/journal/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
        prometheus:
          files: ["$all", "!${base-path}/wire/console/internal/metrics/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/prometheus }]
        tidb:
          files: ["$all", "!${base-path}/engine/history/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/pingcap }]
        pipeline:
          files: ["${base-path}/pipeline/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/pipeline/
            - github.com/deltasql/deltasql/sql/
            - github.com/deltasql/deltasql/txn
            - github.com/deltasql/deltasql/catalog
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sql-exec:
          files: ["${base-path}/sql/exec/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/exec/
            - github.com/deltasql/deltasql/txn
            - github.com/deltasql/deltasql/sql/plan$
            - github.com/deltasql/deltasql/sql/eval
            - github.com/deltasql/deltasql/sql/function
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sql-spark:
          files: ["${base-path}/sql/spark/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/spark$
            - github.com/deltasql/deltasql/sql/exec$
            - github.com/deltasql/deltasql/sql/plan$
            - github.com/deltasql/deltasql/sql/function
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        spark-client:
          files: ["$all", "!${base-path}/sql/spark/connect/**", "!${base-path}/cmd/deltasqld/**", "!${base-path}/tests/spark/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/apache/spark-connect-go }
            - { pkg: github.com/deltasql/deltasql/sql/spark/connect }
        sql-planner:
          files: ["${base-path}/sql/planner/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/planner/
            - github.com/deltasql/deltasql/sql/plan$
            - github.com/deltasql/deltasql/sql/eval
            - github.com/deltasql/deltasql/sql/parser
            - github.com/deltasql/deltasql/sql/ast
            - github.com/deltasql/deltasql/sql/function
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        txn:
          files: ["${base-path}/txn/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/txn/
            - github.com/deltasql/deltasql/catalog
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        catalog:
          files: ["${base-path}/catalog/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/catalog
            - github.com/deltasql/deltasql/storage/object
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        storage-delta:
          files: ["${base-path}/storage/delta/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sql-eval:
          files: ["${base-path}/sql/eval/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/plan$
            - github.com/deltasql/deltasql/sql/function
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
        sql-plan:
          files: ["${base-path}/sql/plan/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/function
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sql-parser:
          files: ["${base-path}/sql/parser/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/parser/
            - github.com/deltasql/deltasql/sql/ast
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sql-ast:
          files: ["${base-path}/sql/ast/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sql-function:
          files: ["${base-path}/sql/function/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sql/function/
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        storage-parquet:
          files: ["${base-path}/storage/parquet/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/parquet/
            - github.com/deltasql/deltasql/storage/skip
            - github.com/deltasql/deltasql/storage/object
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        storage-text:
          files: ["${base-path}/storage/text/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/text/
            - github.com/deltasql/deltasql/storage/listing
            - github.com/deltasql/deltasql/storage/option
            - github.com/deltasql/deltasql/storage/object
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        storage-kafka:
          files: ["${base-path}/storage/kafka/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/option
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        postgres-catalog:
          files: ["$all", "!${base-path}/catalog/postgres/**", "!${base-path}/cmd/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql/catalog/postgres }, { pkg: github.com/jackc/pgx/v5/pgxpool }]
        kafka-client:
          files: ["$all", "!${base-path}/storage/kafka/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/twmb/franz-go }]
        storage-cloud:
          files: ["${base-path}/storage/cloud/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/object
            - github.com/deltasql/deltasql/sqlerr
        cloud-clients:
          files: ["$all", "!${base-path}/storage/cloud/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/aws }, { pkg: github.com/Azure }, { pkg: golang.org/x/oauth2 }]
        cloud-wiring:
          files: ["$all", "!${base-path}/cmd/deltasqld/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql/storage/cloud }]
        storage-listing:
          files: ["${base-path}/storage/listing/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/object
            - github.com/deltasql/deltasql/sqlerr
        storage-option:
          files: ["${base-path}/storage/option/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/sqlerr
        storage-skip:
          files: ["${base-path}/storage/skip/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
        storage-spill:
          files: ["${base-path}/storage/spill/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        storage-object:
          files: ["${base-path}/storage/object/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/storage/object
            - github.com/deltasql/deltasql/sqlerr
        vector:
          files: ["${base-path}/vector/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/vector
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        types:
          files: ["${base-path}/types/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
          allow:
            - github.com/deltasql/deltasql/types
            - github.com/deltasql/deltasql/sqlerr
        sqlerr:
          files: ["${base-path}/sqlerr/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/deltasql/deltasql }]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
