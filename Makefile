# Each target installs what it needs; see scripts/setup.sh.
BENCHMARKS ?= $(filter-out soak,$(notdir $(wildcard bench/*)))
FUZZ_TIME ?= 30s
PREFIX ?= /usr/local
export RAPID_SEED ?= 20270102

.PHONY: always build web plugins detector operator all dist install uninstall demo tools lint test fuzz bench soak clean

build: web
	CGO_ENABLED=0 go build -o bin/reel ./cmd/reel

player/node_modules: player/package.json player/package-lock.json
	@scripts/setup.sh build
	cd player && npm ci --no-audit --no-fund
	@touch $@

web: player/node_modules
	cd player && npm run --silent build

plugins: lib/libgstpravega.so lib/libnvds_pravega_proto.so

lib/libgstpravega.so: always
	@scripts/setup.sh plugins
	go build -tags gstreamer -buildmode=c-shared -ldflags=-extldflags=-Wl,-soname,$(@F) -o $@ ./gstplugin/plugin

# A copy in DeepStream's own folder finds the plugin where it is installed.
lib/libnvds_pravega_proto.so: deepstream/adapter/proto/proto.c deepstream/adapter/exports/msgapi.h | lib/libgstpravega.so
	$(CC) -O2 -Wall -Wextra -shared -fPIC -o $@ $< -Llib -lgstpravega -Wl,-z,defs,-rpath,'$$ORIGIN:/usr/local/lib/reel:/usr/lib/reel'

# Packages leave ONNX Runtime to the user, who chooses between its CPU and CUDA builds.
detector: bin/reel-detect
	mkdir -p lib && runtime=$$(deepstream/model/onnx/library.sh) && ln -sfn "$$runtime" lib/libonnxruntime.so.1

bin/reel-detect: always web
	@scripts/setup.sh detector
	go build -tags gstreamer -o $@ ./cmd/reel-detect

# Turning cgo off here would compile Kubernetes' libraries once more, beside the tests' copy.
operator:
	go build -o bin/reel-operator ./cmd/reel-operator

all: build plugins bin/reel-detect operator

dist: all
	deploy/package/dist.sh

# SUDO=sudo builds as the user, and copies as root.
install: all

install uninstall:
	$(SUDO) env PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)" deploy/package/install.sh $@

demo: build
	exec bin/reel demo

tools:
	@scripts/setup.sh test

bin/test-broker: deepstream/adapter/adaptertest/testdata/broker.c
	@mkdir -p bin
	$(CC) -std=gnu2x -O2 -Wall -Wextra -o $@ $< $$(pkg-config --cflags --libs gstreamer-1.0)

# Collecting garbage is a good part of the time that compiling and linting take.
build plugins detector operator all lint: export GOGC ?= 300

lint: tools player/node_modules
	cd player && npm run --silent check
	.tools/bin/golangci-lint run ./...

# Most tests wait on cameras that run in real time, so many run side by side. The linter has run vet.
test: tools all detector lint
	go test -tags gstreamer -vet=off -count=1 -p 2 -parallel 12 -timeout 15m ./...

fuzz: tools
	scripts/fuzz.sh $(FUZZ_TIME)

bench: tools build plugins detector
	set -e; for name in $(BENCHMARKS); do go run -tags gstreamer ./bench/$$name; done

soak: build
	go run ./bench/soak

clean:
	rm -rf bin lib dist .tools player/node_modules
