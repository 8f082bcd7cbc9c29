# Included by the Makefile: a wheel and a tarball that need only glibc 2.28, and libstdc++ for Snappy.

.PHONY: portable test-portable lint-portable

PORTABLE := $(abspath $(BUILD)/portable)
TOOLCHAIN := $(PORTABLE)/toolchain
MACHINE := $(shell uname -m)
CONDA_PLATFORM := linux-$(subst x86_64,64,$(MACHINE))
CROSS := $(TOOLCHAIN)/bin/$(MACHINE)-conda-linux-gnu-

# Python is the oldest that the wheel supports. patchelf learned to rename symbols in 0.18.
$(TOOLCHAIN)/ready: SPECS = gcc_$(CONDA_PLATFORM) sysroot_$(CONDA_PLATFORM)=2.28 pkg-config \
	'patchelf>=0.18' python=3.10 glib=2 pcre2=10 zstd-static=1
$(TOOLCHAIN)/ready: SPECS += $$(awk '/^lib/ { print $$2 }' src/portable/loaded.txt)
$(TOOLCHAIN)/ready: src/portable/loaded.txt
$(PORTABLE)/python/ready: SPECS = python=3.10 pip
$(PORTABLE)/sandbox/ready: SPECS = bubblewrap
$(PORTABLE)/neighbours/ready: SPECS = python=3.11 pyarrow pytorch-cpu

$(PORTABLE)/%/ready: src/portable/portable.mk
	@command -v micromamba >/dev/null || { echo "This needs micromamba." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create -q -y -p $(@D) --override-channels -c conda-forge $(SPECS)
	@touch $@

# What an earlier toolchain compiled goes with it.
$(TOOLCHAIN)/licenses: src/portable/licenses.py $(TOOLCHAIN)/ready
	rm -rf $@ $@.new $(PORTABLE)/build
	$(TOOLCHAIN)/bin/python -B $< $(TOOLCHAIN) $@.new && mv $@.new $@

# conda-forge has no static GLib, and its GLib loads PCRE2 and libiconv.
PORTABLE_LIBS := -pthread -L$(TOOLCHAIN)/lib -Wl,-rpath-link,$(TOOLCHAIN)/lib,--as-needed \
	-ldl -lglib-2.0 -lpcre2-8 -l:libyajl_s.a -l:libzstd.a

include src/portable/yajl.mk

portable: $(TOOLCHAIN)/licenses
	rm -rf $(PORTABLE)/stage $(PORTABLE)/build/python
	PKG_CONFIG_PATH= $(MAKE) --no-print-directory install python BUILD=$(PORTABLE)/build \
	    CC=$(CROSS)gcc AR=$(CROSS)ar CFLAGS=-O2 CPPFLAGS=-I$(TOOLCHAIN)/include LDFLAGS=-s \
	    STATIC=no LIBS='$(PORTABLE_LIBS)' \
	    PKG_CONFIG=$(TOOLCHAIN)/bin/pkg-config PYTHON=$(TOOLCHAIN)/bin/python \
	    READELF=$(CROSS)readelf CARRIED=$$($(TOOLCHAIN)/bin/python -B src/portable/private.py $(TOOLCHAIN)) \
	    DESTDIR=$(PORTABLE)/stage PREFIX= BINDIR=/bin LIBDIR=/lib INCLUDEDIR=/include \
	    DATADIR=/share MANDIR=/share/man
	mkdir -p $(BUILD)/dist && rm -f $(BUILD)/dist/tfdsname-*
	PYTHONPATH=src/python $(TOOLCHAIN)/bin/python -B src/portable/pack.py $(TOOLCHAIN) \
	    $(PORTABLE)/stage $(PORTABLE)/build/python/tfdsname $(BUILD)/dist

# The path of a Python that has pyarrow and PyTorch. The one that is made otherwise takes 2 GB.
ML_PYTHON ?= $(PORTABLE)/neighbours/bin/python

test-portable: portable $(PORTABLE)/python/ready $(PORTABLE)/sandbox/ready \
		$(patsubst %/bin/python,%/ready,$(filter $(PORTABLE)/%,$(ML_PYTHON))) | test-packages
	@$(TEST_ENV) PYTHONPATH=tests python3 tests/portable/artifacts.py '$(ML_PYTHON)'

lint-python: lint-portable
lint-portable:
	MYPYPATH=src/python '$(PYTHON)' -m mypy --strict --cache-dir $(BUILD)/mypy-portable src/portable
