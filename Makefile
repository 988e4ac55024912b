# A thin front for CMake. `make` only builds; the other targets first install the packages they lack.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

PACKAGES = cmake gcc libc6-dev clang binutils pkg-config libxml2-dev libgmp-dev libgraphviz-dev \
	graphviz libdw-dev libxxhash-dev libjansson-dev libseccomp-dev libunistring-dev libzydis-dev \
	fonts-dejavu-core
DEB_PACKAGES = dpkg-dev file
TEST_PACKAGES = $(DEB_PACKAGES) check git gdb libxml2-utils chromium bzip2 sqlite3 python3 \
	procps libsqlite3-dev liblmdb-dev libpmem-dev libpmem2-dev libpmemobj-dev
LINUX_PACKAGES = linux-source-6.12 xz-utils flex bison bc e2fsprogs f2fs-tools mtd-utils

CONFIGURE = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
BUILD_TARGET = cmake --build $(BUILD) --parallel $(JOBS) --target

MAKEFLAGS += --no-print-directory
.PHONY: all packages demo test test-long test-linux bench fuzz-parsers bug-table install deb clean

all:
	@$(CONFIGURE)
	@$(BUILD_TARGET) all

packages:
	@cmake/install-packages $(PACKAGES) $(MORE_PACKAGES)

demo: packages
	@$(MAKE) all
	@examples/demo $(BUILD)/sundew

test: SELECTION = --label-exclude 'long|kernel'
test-long: SELECTION = --label-regex long
test-linux: SELECTION = --label-regex kernel
test test-long: MORE_PACKAGES = $(TEST_PACKAGES)
test-linux: MORE_PACKAGES = $(TEST_PACKAGES) $(LINUX_PACKAGES)
test test-long test-linux: packages
	@$(MAKE) all
	@$(BUILD_TARGET) tests
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error \
		$(SELECTION) $(CTEST_FLAGS)

# PARTS picks some of them; see docs/performance.md.
bench: MORE_PACKAGES = git strace libpmemobj-dev user-mode-linux
bench: packages
	@$(MAKE) all
	@$(BUILD_TARGET) bench
	@$(BUILD)/bench/bench $(PARTS)

# SECONDS for each parser; PARSERS picks some of the folders in tests/parsers.
fuzz-parsers: SECONDS ?= 600
fuzz-parsers: MORE_PACKAGES = check libclang-rt-dev
fuzz-parsers: packages
	@cmake -S . -B $(BUILD)-parsers --log-level=WARNING -DCMAKE_C_COMPILER=clang \
		-DSUNDEW_SANITIZE=ON -DSUNDEW_LIBFUZZER=ON
	@cmake --build $(BUILD)-parsers --parallel $(JOBS) --target parser-harness
	@tests/parsers/run $(BUILD)-parsers $(SECONDS) $(PARSERS)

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
