LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.PHONY: help run build test bench lint generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: build ## Start a server with two example agents; ARGS adds flags
	@exec bin/rouse serve --demo $(ARGS)

build: ## Build bin/rouse
	go build -o bin/rouse ./cmd/rouse

test: ## Run the tests; on PostgreSQL if ROUSE_TEST_POSTGRES holds a URL
	go test $(TESTFLAGS) ./...

bench: build ## Compare the built server with its baseline; ARGS adds flags
	go run ./bench $(ARGS)

lint: ## Run go vet and golangci-lint
	go vet ./...
	$(LINT) run

generate: ## Remake the GraphQL code after a change to the schema
	go tool gqlgen generate
