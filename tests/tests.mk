# Included by the Makefile. `make test` needs nothing outside the checkout.

.PHONY: test test-unit test-cli test-docs test-structure test-install test-mpi test-remote \
	test-stubbed test-hiding test-damage test-packages lint

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
OLD_PROGRAMS := $(patsubst tests/data/stored/program-%,$(BUILD)/tests/loader-%,$(wildcard tests/data/stored/program-*))
CLI_CASES := $(wildcard tests/cli/*.cases tests/cli/*/*.cases)
TEST_ENV = BUILD=$(BUILD) PYTHONDONTWRITEBYTECODE=1 G_SLICE=always-malloc

test: test-unit test-cli test-docs test-structure

test-packages: packages
	@$(PKG_CONFIG) --exists cmocka && command -v python3 >/dev/null || \
	    { echo "The tests need $(TEST_DEBS); 'make deps' installs them." >&2; exit 1; }

$(BUILD)/tests/unit/%: tests/unit/%.c tests/unit/support.c tests/unit/support.h $(BUILD)/libtfdsname.a | test-packages
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) -Wno-unused-parameter -iquote src $(LDFLAGS) $(filter-out %.h,$^) $$($(PKG_CONFIG) --cflags --libs cmocka libisal) $(LIBS) -o $@

$(BUILD)/tests/examples/%: tests/examples/%.c $(BUILD)/libtfdsname.a
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) $(LDFLAGS) $^ $(LIBS) -o $@

# A program of an earlier release, built with that release's headers, on today's shared library.
$(BUILD)/tests/loader-%: tests/data/stored/program-%/loader.c $(BUILD)/libtfdsname.so
	@mkdir -p $(@D)
	$(SHOW) $(CC) $(CFLAGS) -I$(<D) $(LDFLAGS) $< -L$(BUILD) -ltfdsname -Wl,-rpath,$(abspath $(BUILD)) -o $@

# These tests make each of these calls fail in turn.
WRAPPED := renameat2 rename linkat unlink mkdir rmdir open64 write fsync
$(BUILD)/tests/unit/test_rename: private LIBS += $(WRAPPED:%=-Wl,--wrap=%)
READING := open64 fstat64 fstatat64 pread64 opendir readdir64 realpath readlink
$(BUILD)/tests/unit/test_io_faults: private LIBS += $(READING:%=-Wl,--wrap=%)
STORING := pwrite64 fallocate64 mkdir
$(BUILD)/tests/unit/test_disk_cache: private LIBS += $(STORING:%=-Wl,--wrap=%)

UNIT_RUNS := $(UNIT_TESTS:$(BUILD)/tests/unit/%=run-%)
.PHONY: $(UNIT_RUNS)
test-unit: $(UNIT_RUNS)
$(UNIT_RUNS): run-%: $(BUILD)/tests/unit/%
	@$(TEST_ENV) $<

test-cli: $(BUILD)/tfdsname $(OLD_PROGRAMS) $(BUILD)/tests/examples/loader | test-packages
	@$(TEST_ENV) python3 tests/sessions.py $(CLI_CASES)

test-stubbed: | test-packages
	@$(TEST_ENV) python3 tests/stubbed.py $(CLI_CASES)

test-docs: all | test-packages
	@$(TEST_ENV) EXAMPLE_CC='$(CC) $(CFLAGS) $(LDFLAGS)' python3 tests/docs.py
	@$(TEST_ENV) python3 tests/offered.py

test-structure: $(LIB_OBJECTS) $(CLI_OBJECTS) | test-packages
	@$(TEST_ENV) python3 tests/structure.py

test-hiding: $(BUILD)/tfdsname
	@$(TEST_ENV) python3 tests/hiding.py

test-damage: $(BUILD)/tfdsname
	@$(TEST_ENV) python3 tests/damage.py

test-install: dist
	tests/install.sh $(BUILD)/tfdsname-$(VERSION).tar.gz

# RCLONE serves S3, which takes version 1.65. Each of RCLONE_CLIENTS is tested against it.
RCLONE ?= rclone
RCLONE_CLIENTS ?= $(RCLONE)
test-remote: $(BUILD)/tfdsname $(BUILD)/tests/examples/store $(BUILD)/tests/examples/store_workers
	@$(TEST_ENV) python3 tests/remote.py $(RCLONE) $(RCLONE_CLIENTS)

test-mpi: $(BUILD)/tfdsname $(BUILD)/tests/examples/loader
	@$(TEST_ENV) python3 tests/sessions.py tests/examples/mpi.cases

C_FILES := $(filter-out tests/examples/plan.c tests/data/%,$(shell find include src cli tests -name '*.[ch]'))
SCRIPTS := .ci/run .ci/release .ci/install src/base/sonames.sh tests/install-debs \
	$(shell find tests -name '*.sh') cli/completions/tfdsname.bash
TIDIED := $(patsubst %,tidy-%,$(filter %.c,$(C_FILES)))
RUFF ?= ruff
# The analyzer's steps for each function. Its own default, 225000, takes six times as long.
ANALYZER_STEPS ?= 10000

.PHONY: $(TIDIED)
$(TIDIED): tidy-%:
	@found=$$(clang-tidy --quiet $* -- $(BASE_FLAGS) -Wno-unused-parameter -iquote src -iquote cli \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS) -isystem "$(PYTHON_INCLUDE)" \
	    -Isrc/python/tfdsname/include 2>&1) || { echo "$$found"; exit 1; }

lint: $(TIDIED)
	clang-format --dry-run -Werror $(C_FILES)
	shellcheck -x $(SCRIPTS)
	zsh -n cli/completions/_tfdsname
	! mandoc -Tlint -Wstyle $(PAGES) | grep -v 'referenced manual not found'
	[ "$$(mandoc -Tascii $(PAGES) 2>/dev/null | wc -w)" -lt 25000 ] || { echo "The manual is too long."; exit 1; }
	$(RUFF) check --no-cache .
	$(RUFF) format --no-cache --check .

# These compare with other tools' own libraries. .ci/install lists what ORACLE_PYTHON needs.
.PHONY: test-oracle-rows test-oracle-delta test-oracle-hub test-oracle-hub-cache
ORACLE_PYTHON ?= python3

# TFDS_PYTHON has TFDS 4.8.3, whose generated code needs the protobuf that is written in Python.
.PHONY: test-oracle-tfds
TFDS_PYTHON ?= python3
WITH_TFDS = PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=python TF_CPP_MIN_LOG_LEVEL=3 NO_GCE_CHECK=true \
	$(WITH_PACKAGE) $(TFDS_PYTHON)
test-oracle-tfds: $(BUILD)/tfdsname python
	@$(WITH_TFDS) tests/oracle/compare_naming.py
	@$(WITH_TFDS) tests/oracle/plans.py $<
	@$(WITH_TFDS) tests/oracle/renamed.py $<

test-oracle-rows: $(BUILD)/tfdsname
	@$(TEST_ENV) $(ORACLE_PYTHON) tests/oracle/rows.py $<
	@$(TEST_ENV) $(ORACLE_PYTHON) tests/oracle/arrays.py $<

test-oracle-delta: $(BUILD)/tfdsname
	@$(TEST_ENV) $(ORACLE_PYTHON) tests/oracle/delta.py $<

test-oracle-hub: $(BUILD)/tfdsname
	@$(TEST_ENV) $(ORACLE_PYTHON) tests/oracle/hub.py $<

test-oracle-hub-cache: $(BUILD)/tfdsname python
	@$(TEST_ENV) $(WITH_PACKAGE) $(ORACLE_PYTHON) tests/oracle/hub_cache.py $<
