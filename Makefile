# A thin front for CMake. `make` only builds; the other targets first install what they lack.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

PACKAGES = cmake gcc libc6-dev clang binutils pkg-config libxml2-dev libgmp-dev libgraphviz-dev \
	graphviz libdw-dev libxxhash-dev libjansson-dev fonts-dejavu-core
TEST_PACKAGES = check

.PHONY: all test clean

all:
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory

test:
	@cmake/install-packages $(PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) --no-print-directory all
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

clean:
	rm -rf $(BUILD)
