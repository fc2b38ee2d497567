# make test         installs what is missing, then runs the tests
# make test-slow    the real-time tests that take long or need a quiet machine
# make test-asan    both under AddressSanitizer and UBSan; SLOW=no or SLOW=only picks one
# make test-tsan    the threaded ones under ThreadSanitizer
# make test-guest   md, NUMA, multipath, NFS, DAX, cgroup v2 and several hosts in QEMU; SUITES picks some (see tests/guest/boot)
# make test-ports   builds and runs with the oldest and the newest libraries, for arm64, and as the portable archive and rpm
# make test-servers the main job on real S3 servers, MinIO and Garage; needs micromamba
# make lint-quick   format, scripts, gcc's warnings as errors and the layout of the source
# make lint         that, and clang's warnings and static analysis
# make bench        aiload against fio, PyTorch, s5cmd and safetensors; SECTIONS picks some (see tests/bench/run)
# make fuzz         libFuzzer on the readers of users' files, for FUZZ_SECONDS

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(filter-out %/quirks.c,$(wildcard tests/support/*.c)))
BENCH_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
TEST_SOURCES := $(wildcard tests/*/*.c)
C_FILES := $(SOURCES) $(TEST_SOURCES) $(shell find config workloads reports engine tests -name '*.h')
SCRIPTS = $(shell grep -rlE '^.!/.*(sh|bats)$$|^. shellcheck shell' .ci config tests)
PYTHON_FILES := $(wildcard tests/*/*.py)
TEST_FLAGS := $(call includes_of,fuse3)
FUZZ_SECONDS ?= 120
GCC_BUILD ?= $(BUILD)/gcc
ASAN_BUILD = BUILD=$(BUILD)/asan CFLAGS='-O1 -g' EXTRA_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'
TSAN_BUILD = BUILD=$(BUILD)/tsan CFLAGS='-O1 -g' EXTRA_FLAGS=-fsanitize=thread

.PHONY: test test-slow test-programs test-asan test-tsan test-guest test-ports test-servers
.PHONY: sanitized-programs lint lint-quick lint-clang tidy format fuzz bench

$(BUILD)/tests/%.o: BASE_FLAGS += $(TEST_FLAGS)

$(UNIT_TESTS): %: %.o $(BUILD)/tests/fuzz/readers.o $(BUILD)/libaiload.a
	$(LINK) -o $@ $^ $(LIBS) -lcmocka

$(filter-out %/faultfs,$(TEST_TOOLS)) $(BENCH_TOOLS): %: %.o $(BUILD)/libaiload.a
	$(LINK) -o $@ $^ $(LIBS)

# It stands in for storage, so it is never sanitized.
$(BUILD)/tests/support/faultfs: tests/support/faultfs.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(TEST_FLAGS) $(WARNINGS) -O2 -o $@ $< $(shell pkg-config --libs fuse3 2>/dev/null)

$(BUILD)/tests/support/quirks.so: tests/support/quirks.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -U_FORTIFY_SOURCE -shared -fPIC -o $@ $< -ldl

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(BUILD)/tests/support/quirks.so

test:
	@config/setup/packages build test mpi deb
	@$(REMAKE) -s test-programs $(BUILD)/aiload-mpi
	@$(TEST_WRAPPER) tests/run $(BUILD) '$(FILTER)'

test-slow:
	@SLOW=only $(MAKE) --no-print-directory test

sanitized-programs:
	@$(REMAKE) -s test-programs $(BUILD)/asan/aiload-mpi $(ASAN_BUILD)
	@$(REMAKE) -s test-programs $(TSAN_BUILD)

test-asan:
	@SLOW=$(or $(SLOW),too) SANITIZED=1 FEW_TRIALS=1 UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=exitcode=99 \
	  $(MAKE) --no-print-directory test $(ASAN_BUILD) TEST_WRAPPER='setarch -R'

# Older sanitizer runtimes cannot cope with today's address randomisation.
# The unit tests that are left out are long, and have one thread.
test-tsan:
	@SLOW=$(or $(SLOW),too) SANITIZED=1 TSAN_OPTIONS='halt_on_error=1 report_thread_leaks=0' LEAVE_OUT='unit/(slices|comparing|judging|properties)' \
	  $(MAKE) --no-print-directory test $(TSAN_BUILD) FILTER=^threads: TEST_WRAPPER='setarch -R'

test-guest:
	@config/setup/packages build guest mpi
	@$(REMAKE) -s all $(BUILD)/aiload-mpi
	@tests/guest/boot $(BUILD) $(SUITES)

test-ports:
	@config/setup/packages build test ports portable rpm
	@$(REMAKE) -s all
	@BUILD=$(abspath $(BUILD)) bats --tap --timing --filter '$(FILTER)' tests/ports </dev/null | tee $(BUILD)/ports.tap
	@tests/count $(BUILD)/ports.tap

test-servers:
	@config/setup/packages build test mpi
	@$(REMAKE) -s all $(BUILD)/aiload-mpi
	@BUILD=$(abspath $(BUILD)) BATS_TEST_TIMEOUT=900 bats --tap --timing --filter '$(FILTER)' tests/servers </dev/null | tee $(BUILD)/servers.tap
	@tests/count $(BUILD)/servers.tap

lint: lint-quick
	@$(MAKE) --no-print-directory lint-clang

lint-quick:
	@config/setup/packages build test mpi lint
	@echo clang-format && clang-format --dry-run -Werror $(C_FILES)
	@echo shellcheck && shellcheck -x -P SCRIPTDIR $(SCRIPTS)
	@echo flake8 && flake8 --max-line-length 100 $(PYTHON_FILES)
	@echo mypy && mypy --strict --ignore-missing-imports --follow-imports skip --no-site-packages --cache-dir $(BUILD)/mypy $(PYTHON_FILES)
	@echo gcc -Werror && $(REMAKE) -s test-programs $(addprefix $(GCC_BUILD)/,aiload-mpi write-manual) BUILD=$(GCC_BUILD) CC=gcc EXTRA_FLAGS=-Werror
	tests/check-layout $(GCC_BUILD)

# Unlike gcc's, clang's warnings do not depend on optimising.
lint-clang:
	@config/setup/packages build test mpi lint
	@echo clang -Werror && $(REMAKE) -s all $(BUILD)/clang/write-manual BUILD=$(BUILD)/clang CC=clang CFLAGS=-O0 EXTRA_FLAGS=-Werror
	@echo clang-tidy && $(REMAKE) -s -k tidy

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(TEST_SOURCES))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(BASE_FLAGS) $(TEST_FLAGS) $(call includes_of,mpich) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format:
	clang-format -i $(C_FILES)

$(BUILD)/fuzzer: $(call objects_of,$(wildcard tests/fuzz/*.c)) $(BUILD)/libaiload.a
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz:
	@config/setup/packages build fuzz
	@$(REMAKE) -s $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang \
	  EXTRA_FLAGS='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	@mkdir -p $(BUILD)/fuzz/corpus
	setarch -R $(BUILD)/fuzz/fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=65536 -artifact_prefix=$(BUILD)/fuzz/ \
	  $(BUILD)/fuzz/corpus config/examples tests/fixtures

bench:
	@config/setup/packages build bench
	@$(REMAKE) -s all $(BENCH_TOOLS) $(BUILD)/tests/support/faultfs
	@tests/bench/run $(BUILD) $(SECTIONS)
