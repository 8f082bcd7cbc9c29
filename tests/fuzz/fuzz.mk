# libFuzzer targets; they need clang and its runtime (libclang-rt-dev). `make fuzz` gives each a
# short run. For a long one: make fuzz-pattern FUZZ_FLAGS=-max_total_time=600
# To replay a failure, give its file to the program: build/fuzz/tests/fuzz/pattern FILE

FUZZERS := reference template pattern split listing metadata records
FUZZ_FLAGS ?= -seed=1 -runs=20000
FUZZ_BUILD := build/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/tests/fuzz/%)

.PHONY: fuzz fuzz-programs $(FUZZERS:%=fuzz-%)

fuzz: $(FUZZERS:%=fuzz-%)

# One sub-make for all, so that parallel runs don't build the same library twice.
fuzz-programs:
	@$(MAKE) -s BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZERS:%=$(FUZZ_BUILD)/tests/fuzz/%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/artifacts
	@G_SLICE=always-malloc G_DEBUG=fatal-warnings $(FUZZ_BUILD)/tests/fuzz/$* -max_len=5000 -timeout=10 \
	    -dict=tests/fuzz/words.dict -artifact_prefix=$(FUZZ_BUILD)/artifacts/$*- $(FUZZ_FLAGS) \
	    $(FUZZ_BUILD)/corpus/$* tests/fuzz/seeds/$* >$(FUZZ_BUILD)/$*.log 2>&1 || \
	    { grep -av '^#[0-9]' $(FUZZ_BUILD)/$*.log; exit 1; }
	@grep -aE '^(#[0-9]+.DONE|Done )' $(FUZZ_BUILD)/$*.log | sed 's/^/$*: /'

$(BUILD)/tests/fuzz/%.o: tests/fuzz/%.c | test-packages
	@mkdir -p $(@D)
	$(COMPILE) -iquote cli -MMD -MP -c $< -o $@

$(BUILD)/tests/fuzz/unit-support.o: tests/unit/support.c | test-packages
	@mkdir -p $(@D)
	$(COMPILE) -Wno-unused-parameter -MMD -MP -c $< -o $@

$(BUILD)/tests/fuzz/listing: $(patsubst %,$(BUILD)/cli/io/%.o,listing input output report terminal)

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/support.o $(BUILD)/tests/fuzz/unit-support.o $(BUILD)/libtfdsname.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) \
	    $$($(PKG_CONFIG) --libs cmocka) $(LIBS) -o $@
