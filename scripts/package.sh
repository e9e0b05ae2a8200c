#!/bin/sh
# Packs the installed tree of the build folder $1, with the licences of all that it bundles.
# $2 is added to the archive's name. `make package` runs this with the environment on the PATH.
set -eu

build=$(realpath "$1")
environment=$(dirname "$(dirname "$(command -v cmake)")")
name=$("$build/bin/orbitd" --version | tr ' ' -)${2:-}-linux-$(uname -m)
stage=$(mktemp -d "$build/package.XXXXXX")
trap 'rm -rf "$stage"' EXIT
tree=$stage/$name

member() {
    sed -n "s/^ *\"$1\": \"\(.*\)\",\{0,1\}$/\1/p" "$2" | head -n 1
}

# conda records which package owns each file, but keeps the licences in its cache of packages.
copy_licences() {
    record=$1
    package=$(basename "$record" .json)
    unpacked=$(member extracted_package_dir "$record")
    if [ ! -d "$unpacked/info" ]; then
        echo "package: conda's cache no longer holds $package and its licence:" \
            "remove $environment and try again" >&2
        exit 1
    fi
    printf '%s\t%s\n' "$package" "$(member license "$record")" >> "$licences/INDEX.tsv"
    for texts in "$unpacked/info/licenses" "$unpacked/share/licenses"; do
        [ ! -d "$texts" ] || cp -RLT "$texts" "$licences/$package"
    done
}

umask 022
cmake --install "$build" --prefix "$tree" > /dev/null
licences=$tree/share/doc/orbitd/licences
mkdir "$licences"
{
    find "$tree/lib" -type f -printf 'lib/%f"\n'
    # The font; and FreeType, whose licence is in the package of its headers.
    printf '"%s"\n' fonts/DejaVuSans.ttf include/freetype2/ft2build.h
} | grep -lF --file=- "$environment"/conda-meta/*.json > "$stage/owners"
while read -r record; do
    copy_licences "$record"
done < "$stage/owners"

# The libraries' kernels for each processor repeat one another. 27 is the longest window that zstd
# unpacks without being told.
tar --create --file "$stage/archive" --sort name --use-compress-program 'zstd -9 --long=27 -T0' \
    --owner 0 --group 0 --numeric-owner --mode go-w,a+rX --directory "$stage" "$name"
mv "$stage/archive" "$build/$name.tar.zst"
echo "$build/$name.tar.zst"
