# Included by the Makefile: limits and memory bounds, threads, locales and the ABI.

.PHONY: test-limits test-threads abi-library abi-check abi-baseline

TEST_DEBS += locales time strace

# The sanitizers can't run under the cap on address space that these cases set.
test-limits: $(BUILD)/tfdsname | test-packages
	@rm -f $(BUILD)/peaks.txt $(BUILD)/growth.txt
	@$(TEST_ENV) python3 tests/sessions.py tests/limits/*.cases
	@sort $(BUILD)/peaks.txt $(BUILD)/growth.txt

# In the 8-bit Turkish locale, even tolower('I') is not 'i'.
TEST_LOCALES := de_DE.UTF-8 tr_TR.UTF-8 tr_TR.ISO-8859-9

$(BUILD)/locale/%/LC_NUMERIC: | test-packages
	@mkdir -p $(@D)
	localedef -i $(basename $*) -f $(subst .,,$(suffix $*)) $(@D)/

$(UNIT_RUNS): | $(TEST_LOCALES:%=$(BUILD)/locale/%/LC_NUMERIC)

# ThreadSanitizer fails to start on kernels that randomise many address bits.
THREAD_TESTS := $(addprefix $(BUILD)/tsan/tests/unit/test_,process mix_reader)
test-threads:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' $(THREAD_TESTS)
	@for test in $(THREAD_TESTS); do $(TEST_ENV) TSAN_OPTIONS=halt_on_error=1 \
	    $$(setarch -R true 2>/dev/null && echo setarch -R) $$test '*threads*' || exit; done

# A build of its own, so that the caller's flags can't change or strip the debug information.
# Every struct is opaque, so gcc leaves their bodies out. abidw alone can't: it knows headers by
# their base names, which private and public ones share.
abi-library:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/abi CC=gcc \
	    CFLAGS='-O0 -g -femit-struct-debug-detailed=none' $(BUILD)/abi/libtfdsname.so

abi-check: abi-library
	@tests/abi/abi.sh check $(BUILD)/abi/$(SONAME)

abi-baseline: abi-library
	@tests/abi/abi.sh record $(BUILD)/abi/$(SONAME) $(VERSION)
