LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
RELEASE = rouse-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: help run build dist test soak bench lint generate web web-test

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: build ## Start a server with two example agents; ARGS adds flags
	@exec bin/rouse serve --demo $(ARGS)

build: ## Build bin/rouse
	go build -o bin/rouse ./cmd/rouse

dist: ## Build a release archive for this machine's system in dist/; VERSION names it
	rm -rf dist/$(RELEASE)
	CGO_ENABLED=1 go build -trimpath -ldflags '-s -w -X rouse/internal/version.release=$(VERSION)' -o dist/$(RELEASE)/rouse ./cmd/rouse
	cp -r README.md CHANGELOG.md LICENSE docs deploy/rouse.service deploy/rouse.env dist/$(RELEASE)/
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	cd dist && sha256sum $(RELEASE).tar.gz > $(RELEASE).tar.gz.sha256
	rm -rf dist/$(RELEASE)

test: ## Run the tests; on PostgreSQL if ROUSE_TEST_POSTGRES holds a URL
	go test $(TESTFLAGS) ./...

soak: ## Run the long form of the fault tests; on PostgreSQL if ROUSE_TEST_POSTGRES holds a URL
	go test ./e2e -run '^TestFault' -count=1 -timeout 30m -parallel 1 -v $(TESTFLAGS) -soak

bench: build ## Compare the built server with its baseline; ARGS adds flags
	go run ./bench $(ARGS)

lint: ## Run go vet and golangci-lint
	go vet ./...
	$(LINT) run

generate: ## Remake the GraphQL code after a change to the schema
	go tool gqlgen generate

web: web/node_modules ## Rebuild web/dist after a change to the web UI; needs Node
	cd web && npm run build

web-test: web/node_modules build ## Lint the web UI, and drive it in Chromium
	cd web && npm run check && npm test

web/node_modules: web/package-lock.json
	cd web && npm ci --no-audit --no-fund
	touch $@
