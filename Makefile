# A thin front for CMake. `make` only builds; the other targets first install the packages they lack.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

PACKAGES = cmake gcc libc6-dev clang binutils pkg-config libxml2-dev libgmp-dev libgraphviz-dev \
	graphviz libdw-dev libxxhash-dev libjansson-dev libseccomp-dev fonts-dejavu-core
DEB_PACKAGES = dpkg-dev file
TEST_PACKAGES = $(DEB_PACKAGES) check git gdb libxml2-utils chromium bzip2 sqlite3 python3 \
	libpmem-dev libpmem2-dev libpmemobj-dev

CONFIGURE = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
BUILD_TARGET = cmake --build $(BUILD) --parallel $(JOBS) --target

MAKEFLAGS += --no-print-directory
.PHONY: all packages demo test bench bug-table install deb clean

all:
	@$(CONFIGURE)
	@$(BUILD_TARGET) all

packages:
	@cmake/install-packages $(PACKAGES) $(MORE_PACKAGES)

demo: packages
	@$(MAKE) all
	@examples/demo $(BUILD)/sundew

test: MORE_PACKAGES = $(TEST_PACKAGES)
test: packages
	@$(MAKE) all
	@$(BUILD_TARGET) tests
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

# PARTS picks some of them; see docs/performance.md.
bench: MORE_PACKAGES = strace
bench: packages
	@$(MAKE) all
	@$(BUILD_TARGET) bench
	@$(BUILD)/bench/bench $(PARTS)

bug-table: packages
	@$(MAKE) all
	@$(BUILD_TARGET) bench
	@$(BUILD)/bench/bench table

install: packages
	@$(MAKE) all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: MORE_PACKAGES = $(DEB_PACKAGES)
deb: packages
	@$(MAKE) all
	@cd $(BUILD) && cpack

clean:
	rm -rf $(BUILD)
