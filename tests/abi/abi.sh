#!/bin/bash
# abi.sh check LIBRARY: compares the public ABI with that of every release.
# abi.sh record LIBRARY VERSION: records it as a release's.
# Run it from the top of the checkout. It needs abigail-tools.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "abi: $*" >&2
    exit 1
}

# Added functions pass by this option, and added enum values because abidiff calls them harmless.
compare() { abidiff --no-default-suppression --no-added-syms "$1" "$work/now.abi"; }

# must pass|fail SED-SCRIPT: the verdict if the last release had differed in this way.
must() {
    local status=0
    sed "$2" "$work/now.abi" >"$work/old.abi"
    ! cmp -s "$work/old.abi" "$work/now.abi" || fail "'$2' changes nothing"
    compare "$work/old.abi" >/dev/null || status=$?
    case $1:$status in
    pass:0 | fail:4 | fail:12) ;;
    *) fail "abidiff must $1 after '$2', but its status is $status" ;;
    esac
}

abidw --headers-dir include/tfdsname --drop-private-types --exported-interfaces-only \
    --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed \
    --no-parameter-names --type-id-style hash "$2" >"$work/now.abi"
! grep "path='/" "$work/now.abi" || fail "the description holds an absolute path"
! grep -m1 -B1 '<data-member' "$work/now.abi" || fail "the description holds a struct's body"

if [ "$1" = record ]; then
    cp "$work/now.abi" "tests/abi/$3.abi"
    exit
fi

for release in tests/abi/*.abi; do
    compare "$release" || fail "this breaks programs built against $release"
done

# A check that can't fail proves nothing.
must fail 's/tfdsname_plan_skip/tfdsname_plan_gone/g'
must fail "/<function-decl name='tfdsname_plan_new'/{n;n;n;n;d}"
must fail "/<function-decl name='tfdsname_plan_skip'/{n;d}"
must fail "s/\(name='TFDSNAME_ERROR_IO' value='\)9/\199/"
must fail "/name='TFDSNAME_ERROR_IO'/{p;s/_IO' value='9/_GONE' value='99/}"
must pass "/name='TFDSNAME_WARNING_DATA_DIR'/d"
must pass "/<elf-symbol name='tfdsname_plan_skip'/d; /<function-decl name='tfdsname_plan_skip'/,/<\/function-decl>/d"
echo "abi: compatible"
