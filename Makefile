VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMMIT    ?= $(shell git rev-parse HEAD 2>/dev/null || echo unknown)
PREFIX    ?= /usr/local
BIN       ?= bin
DIST      ?= dist
IMAGE     ?= driftd:$(VERSION)
ARCH      ?= $(shell go env GOARCH)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RACE      ?= -race
FUZZTIME  ?= 30s
REPOSITORY ?= driftd
HELM      ?= helm

OLDEST_KUBERNETES := 1.30.3
LINTER_VERSION    := 2.12.2
LINTER_PREFIX     := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/driftd/golangci-lint-$(LINTER_VERSION)
GOLANGCI_LINT     ?= $(LINTER_PREFIX)/bin/golangci-lint
ACTIONLINT_PREFIX := $(dir $(LINTER_PREFIX))actionlint
ACTIONLINT        ?= $(ACTIONLINT_PREFIX)/bin/actionlint

# Each set of build flags compiles client-go anew, so everything but the tests shares these.
STATIC  := CGO_ENABLED=0 GOFLAGS='$(strip $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath)'
STAMP   := github.com/driftd/driftd/internal/version
RELEASE := $(STATIC) go build -ldflags '-s -w -X $(STAMP).version=$(VERSION) -X $(STAMP).commit=$(COMMIT)'
TEST    := DRIFTD_BINARY='$(abspath $(BIN))'/driftd.test go test $(RACE) -count=1 -vet=off -timeout=25m $(TESTFLAGS)
ROOT    := $(DESTDIR)$(patsubst ~%,$(HOME)%,$(PREFIX))
MODULES := . $(patsubst %/go.mod,%,$(wildcard tools/*/go.mod))

.PHONY: build demo test test-binary test-oldest soak fuzz bench lint generate check-generated record-release install image chart dist clean help

build: ## Build bin/driftd
	$(RELEASE) -o $(BIN)/driftd ./cmd/driftd

demo: ## Watch driftd catch edits in a throwaway cluster; KEEP=1 leaves it up
	@echo 'Building driftd (the first time takes a few minutes)'
	@$(RELEASE) -o $(BIN)/ ./cmd/driftd ./demo
	@exec $(BIN)/demo -driftd $(BIN)/driftd $(if $(filter-out 0,$(KEEP)),-keep)

test: test-binary ## Run all tests, with a real control plane; RACE= turns the race detector off
	@set -e; for module in $(MODULES); do (cd $$module && $(TEST) ./...); done

test-binary:
	go build $(RACE) -o $(BIN)/driftd.test ./cmd/driftd

test-oldest: test-binary ## Run the verdict tests on the oldest supported Kubernetes
	DRIFTD_KUBERNETES_VERSION=$(OLDEST_KUBERNETES) KUBEBUILDER_ASSETS= $(TEST) ./test/verdicts -all-cases

soak: test-binary ## Mix edits and outages for ten minutes, or for DRIFTD_SOAK
	DRIFTD_SOAK=$(or $(DRIFTD_SOAK),10m) $(TEST) -timeout=0 -v -run TestSoak ./test/daemon

fuzz: ## Run each fuzz test for FUZZTIME
	@set -e; grep -rE --include='*_test.go' '^func Fuzz' . | sed -E 's|/[^/:]*:func (Fuzz[A-Za-z0-9_]*).*| \1|' | \
	while read -r package name; do go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$package; done

bench: build ## Measure time, memory and latency beside stock informers and kubectl diff
	DRIFTD_BINARY='$(abspath $(BIN))'/driftd $(STATIC) go run ./test/bench $(BENCHFLAGS)

# The linter's cache holds paths, and under -trimpath it would take another checkout's for these.
lint: export GOLANGCI_LINT_CACHE = $(abspath $(BIN))/lint-cache
lint: $(GOLANGCI_LINT) $(ACTIONLINT) ## Run gofmt, go vet, golangci-lint and actionlint
	$(ACTIONLINT)
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "Run gofmt on: $$files"; exit 1; }
	@set -e; export $(STATIC); for module in $(MODULES); do \
		echo "lint $$module"; (cd $$module && go vet ./... && $(GOLANGCI_LINT) run --config '$(CURDIR)'/.golangci.yml ./...); \
	done

# conda-forge's build saves minutes of compiling.
$(LINTER_PREFIX)/bin/golangci-lint:
	command -v micromamba >/dev/null && \
		micromamba create --quiet --yes --prefix $(LINTER_PREFIX) --override-channels --channel conda-forge golangci-lint=$(LINTER_VERSION) || \
		GOBIN=$(@D) $(STATIC) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)

$(ACTIONLINT_PREFIX)/bin/actionlint:
	command -v micromamba >/dev/null && \
		micromamba create --quiet --yes --prefix $(ACTIONLINT_PREFIX) --override-channels --channel conda-forge actionlint || \
		GOBIN=$(@D) $(STATIC) go install github.com/rhysd/actionlint/cmd/actionlint@latest

generate: ## Regenerate the dashboards, alert rules and reference pages
	$(STATIC) go generate ./...

check-generated: ## Fail if `make generate` changes anything
	@sums() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum 2>/dev/null | sort; }; \
	before=$$(sums); $(MAKE) --no-print-directory generate || exit; \
	test "$$before" = "$$(sums)" || { echo 'Generated files were out of date:'; git status --short; exit 1; }

record-release: ## Record the names of the release RELEASE_NAME in test/compat
	go test ./test/compat -run TestNoReleasedNameIsGone -args -record $(or $(RELEASE_NAME),$(error set RELEASE_NAME))

install: build ## Install driftd and its shell completions under PREFIX
	install -d '$(ROOT)/bin' '$(ROOT)/share/bash-completion/completions' '$(ROOT)/share/zsh/site-functions' '$(ROOT)/share/fish/vendor_completions.d'
	install -m 755 $(BIN)/driftd '$(ROOT)/bin/driftd'
	$(BIN)/driftd completion bash >'$(ROOT)/share/bash-completion/completions/driftd'
	$(BIN)/driftd completion zsh >'$(ROOT)/share/zsh/site-functions/_driftd'
	$(BIN)/driftd completion fish >'$(ROOT)/share/fish/vendor_completions.d/driftd.fish'

image: ## Build dist/driftd-image.tar, named IMAGE, for ARCH; needs no Docker
	GOOS=linux GOARCH=$(ARCH) $(RELEASE) -o $(BIN)/linux-$(ARCH)/driftd ./cmd/driftd
	$(STATIC) go run -C tools/image . -binary '$(abspath $(BIN))'/linux-$(ARCH)/driftd -arch $(ARCH) \
		-name $(IMAGE) -version $(VERSION) -commit $(COMMIT) -output '$(abspath $(DIST))'/driftd-image.tar

chart: ## Package the Helm chart in dist/, for the image REPOSITORY:VERSION; VERSION must be like v1.2.3
	@mkdir -p $(BIN) && rm -rf $(BIN)/chart && cp -R deploy/chart $(BIN)/chart
	sed 's|^  repository: driftd$$|  repository: $(REPOSITORY)|' deploy/chart/values.yaml >$(BIN)/chart/values.yaml
	$(HELM) package $(BIN)/chart --version $(VERSION:v%=%) --app-version $(VERSION) --destination $(DIST)

dist: ## Build release archives for PLATFORMS, with checksums, in dist/
	@set -e; mkdir -p $(DIST); rm -f $(DIST)/driftd_*.tar.gz; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; archive=$(DIST)/driftd_$(VERSION)_$${os}_$$arch.tar.gz; echo $$archive; \
		GOOS=$$os GOARCH=$$arch $(RELEASE) -o $(BIN)/$$os-$$arch/driftd ./cmd/driftd; \
		cp LICENSE $(BIN)/$$os-$$arch/; tar -czf $$archive -C $(BIN)/$$os-$$arch driftd LICENSE; \
	done
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) driftd_*.tar.gz >SHA256SUMS

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
