# Included by portable.mk. conda-forge builds yajl 2.1.0 without the fixes for its three CVEs, so the
# toolchain gets the static library of Debian's libyajl-dev, once that has shown that it has them.
# Linking the test also shows that it needs no more than the toolchain's glibc.

YAJL_ARCHIVE ?= $(shell $(PKG_CONFIG) --variable=libdir yajl)/libyajl_s.a
YAJL_HEADERS ?= /usr/include/yajl
YAJL_LICENSE ?= /usr/share/doc/libyajl-dev/copyright

.PHONY: portable-yajl

# It runs each time, so that an update of the system's package is taken up.
portable: portable-yajl
portable-yajl: $(TOOLCHAIN)/licenses
	@test -f '$(YAJL_ARCHIVE)' || { echo "This needs Debian's libyajl-dev, or YAJL_ARCHIVE," \
	    "YAJL_HEADERS and YAJL_LICENSE of a yajl with the same fixes." >&2; exit 1; }
	mkdir -p $(TOOLCHAIN)/include/yajl $(TOOLCHAIN)/lib/pkgconfig $</yajl
	cp -p '$(YAJL_HEADERS)'/*.h $(TOOLCHAIN)/include/yajl
	cp '$(YAJL_LICENSE)' $</yajl/copyright
	printf 'Name: yajl\nDescription: JSON\nVersion: 2.1.0\n' >$(TOOLCHAIN)/lib/pkgconfig/yajl.pc
	cmp -s '$(YAJL_ARCHIVE)' $(TOOLCHAIN)/lib/libyajl_s.a || \
	    { rm -rf $(PORTABLE)/build && cp '$(YAJL_ARCHIVE)' $(TOOLCHAIN)/lib/libyajl_s.a; }
	$(CROSS)gcc -Wall -I$(TOOLCHAIN)/include tests/portable/yajl_fixes.c \
	    $(TOOLCHAIN)/lib/libyajl_s.a -o $(PORTABLE)/yajl_fixes
	$(PORTABLE)/yajl_fixes
