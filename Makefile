VERSION := $(shell sed -n 's/.*TFDSNAME_VERSION "\(.*\)"/\1/p' include/tfdsname/common.h)
SONAME := libtfdsname.so.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BUILD ?= build

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
READELF ?= readelf
# The command starts sooner with the static archives of REQUIRES, where the system has them.
# STATIC=no links those libraries, and ISA-L, as shared objects.
STATIC ?= yes
# Each with the oldest version that works.
REQUIRES := glib-2.0 >= 2.64, libpcre2-8 >= 10.35, yajl >= 2.1.0, libzstd >= 1.4.0
# These are not linked, but loaded on first use; see src/base/library.h. A row has the name for -l,
# a header, Debian's package, and the name and oldest version for pkg-config if it has any.
# Each also has a row in src/portable/loaded.txt.
LOADED := \
	isal:isa-l/crc.h:libisal-dev:libisal:2.30.0 \
	crypto:openssl/evp.h:libssl-dev:libcrypto:1.1.1 \
	xxhash:xxhash.h:libxxhash-dev:libxxhash:0.8.0 \
	yaml:yaml.h:libyaml-dev:yaml-0.1:0.2.1 \
	lzma:lzma.h:liblzma-dev:liblzma:5.2.0 \
	bz2:bzlib.h:libbz2-dev \
	snappy:snappy-c.h:libsnappy-dev
field = $(word $1,$(subst :, ,$2))
PACKAGES := '$(REQUIRES)' \
	$(foreach r,$(LOADED),$(if $(call field,4,$r),'$(call field,4,$r) >= $(call field,5,$r)'))
DEBS := gcc libc6-dev pkg-config libglib2.0-dev libpcre2-dev libyajl-dev libzstd-dev \
	$(foreach r,$(LOADED),$(call field,3,$r))
TEST_DEBS := libcmocka-dev python3

# pkg-config is asked when a recipe runs, so that `make deps all` works in one go.
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
BASE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Iinclude $(WARNINGS) \
	$$($(PKG_CONFIG) --cflags $(PACKAGES) | sed 's/-I/-isystem /g')
COMPILE = $(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS)
LIBS = -pthread $$($(PKG_CONFIG) --libs '$(REQUIRES)') -ldl $(LDLIBS)
ifeq ($(STATIC),no)
LIBS += -Wl,--push-state,--no-as-needed $$($(PKG_CONFIG) --libs libisal) -Wl,--pop-state
COMMAND_LIBS = $(LIBS)
else
# A row has the name for pkg-config, and the file. A library from another prefix stays shared, as
# the system's archive would not fit its headers.
ARCHIVES := glib-2.0:libglib-2.0.a libpcre2-8:libpcre2-8.a yajl:libyajl_s.a libzstd:libzstd.a
archive = $$($(PKG_CONFIG) --libs-only-L $(call field,1,$1) | grep -q L || \
	$(CC) -print-file-name=$(call field,2,$1) | grep /)
COMMAND_LIBS = $(foreach r,$(ARCHIVES),$(call archive,$r)) -Wl,--as-needed \
	$$($(PKG_CONFIG) --static --libs '$(REQUIRES)') $(LIBS)
endif

LIB_SOURCES := $(filter-out src/python/%,$(wildcard src/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/src/base/sonames.o
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard cli/*.c cli/*/*.c))
HEADERS := $(wildcard include/tfdsname/*.h)
PAGES := $(wildcard man/*.[1357])
# A recipe that starts with $(SHOW) prints its target. V=1 prints the command in place of that.
SHOW = $(if $(filter 1,$V),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '  $@';))
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all deps packages demo install uninstall dist clean
.DELETE_ON_ERROR:

all: $(BUILD)/tfdsname $(BUILD)/libtfdsname.a $(BUILD)/libtfdsname.so

deps:
	@tests/install-debs $(DEBS) $(TEST_DEBS)

packages: $(AFTER_DEPS)
	@command -v $(firstword $(CC)) >/dev/null && $(PKG_CONFIG) --exists $(PACKAGES) 2>/dev/null || { \
	    echo "This needs a C compiler, pkg-config and these libraries: $(REQUIRES)," \
	        "and the headers of $(foreach r,$(LOADED),lib$(call field,1,$r))."; \
	    $(PKG_CONFIG) --print-errors --short-errors --exists $(PACKAGES); \
	    echo "On Debian or Ubuntu, 'make deps' installs them: $(DEBS)."; exit 1; } >&2
	@$(foreach r,$(LOADED),$(if $(call field,4,$r),,$(call need_header,$(call field,2,$r),$(call field,3,$r))))

need_header = $(COMPILE) -E -include $1 -xc /dev/null >/dev/null 2>&1 || \
	{ echo "This needs $1. On Debian or Ubuntu, 'make deps' installs it: $2." >&2; exit 1; };

$(BUILD)/src/base/sonames.o: src/base/sonames.sh Makefile | packages
	@mkdir -p $(@D)
	$(SHOW) LINK="$(CC) $(LDFLAGS) $$($(PKG_CONFIG) --libs-only-L $(PACKAGES))" READELF='$(READELF)' \
	    CARRIED='$(CARRIED)' sh $< $(LOADED) >$(@:.o=.c) && \
	    $(COMPILE) -iquote src -fPIC -MMD -MP -c $(@:.o=.c) -o $@

$(BUILD)/src/%.o: src/%.c | packages
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) -iquote src -fPIC -fno-semantic-interposition -MMD -MP -c $< -o $@

$(BUILD)/cli/%.o: cli/%.c | packages
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) -iquote cli -iquote src -MMD -MP -c $< -o $@

$(BUILD)/libtfdsname.a: $(LIB_OBJECTS)
	$(SHOW) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libtfdsname.so: $(LIB_OBJECTS) src/libtfdsname.map
	$(SHOW) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script=src/libtfdsname.map \
	    $(LIB_OBJECTS) $(LIBS) -o $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# The library is linked in, so the program runs from any prefix and starts sooner.
$(BUILD)/tfdsname: $(CLI_OBJECTS) $(BUILD)/libtfdsname.a
	$(SHOW) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@

demo: $(BUILD)/tfdsname
	@tests/examples/demo.sh $(BUILD)

BASH_COMPLETION = $(DATADIR)/bash-completion/completions/tfdsname
ZSH_COMPLETION = $(DATADIR)/zsh/site-functions/_tfdsname
page_path = $(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)

install: all
	install -D -m755 $(BUILD)/tfdsname "$(DESTDIR)$(BINDIR)/tfdsname"
	install -D -m644 -t "$(DESTDIR)$(INCLUDEDIR)/tfdsname" $(HEADERS)
	install -D -m644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libtfdsname.a $(BUILD)/$(SONAME)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libtfdsname.so"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	    -e 's|@VERSION@|$(VERSION)|; s|@REQUIRES@|$(REQUIRES)|' src/tfdsname.pc.in | \
	    install -D -m644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/tfdsname.pc"
	install -D -m644 cli/completions/tfdsname.bash "$(DESTDIR)$(BASH_COMPLETION)"
	install -D -m644 cli/completions/_tfdsname "$(DESTDIR)$(ZSH_COMPLETION)"
	for n in 1 3 5 7; do install -D -m644 -t "$(DESTDIR)$(MANDIR)/man$$n" man/*.$$n || exit; done
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig || true

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/tfdsname" "$(DESTDIR)$(BASH_COMPLETION)" "$(DESTDIR)$(ZSH_COMPLETION)" \
	    $(foreach f,libtfdsname.a libtfdsname.so $(SONAME) pkgconfig/tfdsname.pc,"$(DESTDIR)$(LIBDIR)/$f") \
	    $(foreach f,$(PAGES),"$(DESTDIR)$(call page_path,$f)")
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/tfdsname"

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/tfdsname-$(VERSION).tar.gz --transform 's|^|tfdsname-$(VERSION)/|S' \
	    --sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ \
	    Makefile README.md include src cli tests man .ci .clang-format .clang-tidy .ruff.toml

clean:
	rm -rf $(BUILD)

include tests/tests.mk tests/hardening.mk tests/bench/bench.mk tests/fuzz/fuzz.mk src/python/python.mk \
	src/portable/portable.mk
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
