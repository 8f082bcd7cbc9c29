#!/bin/sh
# Builds from a tarball outside the checkout, installs, uses what was installed, and uninstalls.
set -eu
unset MAKEFLAGS BUILD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "$1" -C "$work" --strip-components=1
cd "$work"
prefix=$work/prefix
export TFDS_DATA_DIR=tests/data/written PKG_CONFIG_PATH="$prefix/lib/pkgconfig"

make -s -j2 install PREFIX="$prefix" DESTDIR="$work/stage"
[ ! -e "$prefix" ]
mv "$work/stage$prefix" "$prefix"
"$prefix/bin/tfdsname" plan digits --split 'train[:20%]' >wanted
[ -s wanted ]

# shellcheck disable=SC2046 # pkg-config prints several words
{
    cc tests/examples/plan.c $(pkg-config --cflags --libs tfdsname) -o shared
    cc tests/examples/plan.c $(pkg-config --cflags --static --libs tfdsname |
        sed 's/-ltfdsname/-l:libtfdsname.a/') -o static
    c++ -Wall -Wextra -Wpedantic -Werror -x c++ tests/examples/plan.c \
        $(pkg-config --cflags --libs tfdsname) -o c++
}
./static digits 'train[:20%]' | cmp - wanted
for program in shared c++; do
    LD_LIBRARY_PATH=$prefix/lib "./$program" digits 'train[:20%]' | cmp - wanted
done
for header in "$prefix"/include/tfdsname/*.h; do
    cc -std=c99 -Wpedantic -Werror -fsyntax-only -I"$prefix/include" "$header"
done
for file in man/man1/tfdsname.1 man/man3/libtfdsname.3 man/man5/tfdsname-index.5 \
    man/man7/tfdsname-layouts.7 bash-completion/completions/tfdsname \
    zsh/site-functions/_tfdsname; do
    [ -s "$prefix/share/$file" ]
done

# A distribution's build has every library that the default one carries as a shared object.
rm build/tfdsname
make -s build/tfdsname STATIC=no
for library in glib-2.0 pcre2-8 yajl zstd isal; do
    readelf -d build/tfdsname | grep -q "NEEDED.*lib$library\."
done
build/tfdsname plan digits --split 'train[:20%]' | cmp - wanted

make -s uninstall PREFIX="$prefix"
[ -z "$(find "$prefix" ! -type d)" ]
echo "install: 1 passed, 0 failed"
