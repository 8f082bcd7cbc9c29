# libFuzzer targets; they need clang and its runtime (libclang-rt-dev). `make fuzz` gives each a
# short run. For a long one: make fuzz-pattern FUZZ_FLAGS=-max_total_time=600
# To replay a failure, give its file to the program: build/fuzz/tests/fuzz/pattern FILE
# The targets of containers share one program: FUZZ_TARGET=tar build/fuzz/tests/fuzz/container FILE
# So do those of manifests: fuzz-manifest-mds is FUZZ_TARGET=mds build/fuzz/tests/fuzz/manifest

FUZZERS := arrow_rows csv json_line reference template pattern split where listing ini http rclone metadata records witness offsets mix container manifest
FUZZ_CONTAINERS := tar jsonl zip distcp parquet array_record arrow mds safetensors gguf npy megatron json text llmc hdf5 xz bz2 sniff
FUZZ_MANIFESTS := $(addprefix manifest-,index huggingface mds litdata weights delta checkpoint lerobot hub)
FUZZ_TARGETS := $(filter-out container manifest,$(FUZZERS)) $(FUZZ_CONTAINERS) $(FUZZ_MANIFESTS)
FUZZ_RUNS := 5000
FUZZ_FLAGS ?= -seed=1 -runs=$(FUZZ_RUNS)
FUZZ_BUILD := build/fuzz
FUZZ_CFLAGS := -O1 -g $(filter -Werror,$(CFLAGS)) -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
SANITIZED := BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)'
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/tests/fuzz/%)

FUZZ_PROGRAM = $*
FUZZ_SEEDS = tests/fuzz/seeds/$*
FUZZ_LENGTH := 5000
$(FUZZ_CONTAINERS:%=fuzz-%): FUZZ_PROGRAM = container
$(FUZZ_CONTAINERS:%=fuzz-%): FUZZ_SEEDS = tests/data/containers/$* $(wildcard tests/data/layouts/$*)
$(FUZZ_CONTAINERS:%=fuzz-%): FUZZ_RUNS = 500
$(FUZZ_MANIFESTS:%=fuzz-%): FUZZ_PROGRAM = manifest
$(FUZZ_MANIFESTS:%=fuzz-%): FUZZ_RUNS = 500
fuzz-witness fuzz-mix: FUZZ_RUNS = 500
fuzz-manifest-checkpoint: FUZZ_SEEDS = tests/data/delta
fuzz-manifest-checkpoint: FUZZ_LENGTH = 16384
fuzz-offsets: FUZZ_SEEDS = tests/data/stored/offsets-1 tests/data/stored/offsets-2
fuzz-mds: FUZZ_SEEDS = tests/data/layouts/mds tests/data/layouts/litdata
fuzz-npy fuzz-megatron fuzz-xz fuzz-bz2: FUZZ_SEEDS = tests/fuzz/seeds/$*
fuzz-json fuzz-text fuzz-llmc fuzz-hdf5: FUZZ_SEEDS = tests/fuzz/seeds/$*
fuzz-arrow_rows: FUZZ_SEEDS = tests/fuzz/seeds/arrow_rows tests/data/containers/arrow
fuzz-distcp: FUZZ_SEEDS = tests/data/containers/zip
fuzz-sniff: FUZZ_SEEDS = tests/data/containers tests/data/layouts
fuzz-tar fuzz-zip fuzz-parquet fuzz-arrow fuzz-sniff: FUZZ_LENGTH = 32768
# An ArrayRecord file is at least two blocks of 64 KiB.
fuzz-array_record: FUZZ_LENGTH = 262144
fuzz-array_record: FUZZ_RUNS = 300

.PHONY: test-sanitized fuzz fuzz-programs $(FUZZ_TARGETS:%=fuzz-%)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

# One sub-make for all, so that parallel runs don't build the same library twice.
fuzz-programs:
	@$(MAKE) -s $(SANITIZED) all $(FUZZERS:%=$(FUZZ_BUILD)/tests/fuzz/%)

# The usual tests on the same build, and so with clang, ASan and UBSan.
test-sanitized: fuzz-programs
	@$(MAKE) -s $(SANITIZED) test

# Runs the libFuzzer command $(2) as the target named $(1).
define run_fuzzer
@mkdir -p $(FUZZ_BUILD)/corpus/$(1) $(FUZZ_BUILD)/artifacts
@$(2) -max_len=$(FUZZ_LENGTH) -timeout=10 -artifact_prefix=$(FUZZ_BUILD)/artifacts/$(1)- \
    $(FUZZ_FLAGS) $(FUZZ_BUILD)/corpus/$(1) $(FUZZ_SEEDS) >$(FUZZ_BUILD)/$(1).log 2>&1 || \
    { grep -av '^#[0-9]' $(FUZZ_BUILD)/$(1).log; exit 1; }
@grep -aE '^(#[0-9]+.DONE|Done )' $(FUZZ_BUILD)/$(1).log | sed 's/^/$(1): /'
endef

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-programs
	$(call run_fuzzer,$*,FUZZ_TARGET=$(*:manifest-%=%) G_SLICE=always-malloc G_DEBUG=fatal-warnings \
	    $(FUZZ_BUILD)/tests/fuzz/$(FUZZ_PROGRAM) -dict=tests/fuzz/words.dict)

$(BUILD)/tests/fuzz/%.o: tests/fuzz/%.c | test-packages
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) -iquote src -iquote cli -MMD -MP -c $< -o $@

$(BUILD)/tests/fuzz/unit-support.o: tests/unit/support.c | test-packages
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) -Wno-unused-parameter -MMD -MP -c $< -o $@

$(BUILD)/tests/fuzz/listing: $(patsubst %,$(BUILD)/cli/io/%.o,listing input output report terminal)

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/support.o $(BUILD)/tests/fuzz/unit-support.o $(BUILD)/libtfdsname.a
	$(SHOW) $(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) \
	    $$($(PKG_CONFIG) --libs cmocka libisal) $(LIBS) -o $@
