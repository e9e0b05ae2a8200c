#!/bin/sh
# Creates or updates the conda environment of environment.yml in the folder $1.
# If $2 is "cuda", it gets the CUDA builds of libtorch and PyTorch.
set -eu

prefix=$1
tools=$PWD/build/tools
release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

fail() {
    echo "make-env: $*" >&2
    exit 1
}

download_micromamba() {
    [ "$(uname -sm)" = "Linux x86_64" ] || fail "install micromamba, mamba or conda first"
    echo "Downloading micromamba to $tools"
    mkdir -p "$tools"
    part=$tools/micromamba.part
    if command -v curl > /dev/null; then
        curl --fail --location --retry 3 --output "$part" "$release/micromamba-linux-64"
    elif command -v wget > /dev/null; then
        wget --output-document "$part" "$release/micromamba-linux-64"
    else
        fail "install curl or wget, or one of micromamba, mamba and conda"
    fi
    [ "$(sha256sum < "$part" | cut -d ' ' -f 1)" = "$sha256" ] ||
        fail "the download of micromamba has the wrong checksum"
    chmod +x "$part"
    mv "$part" "$tools/micromamba"
}

case $prefix in
*[[:space:]]*) fail "conda's compilers do not work under a path with a space: move the checkout" ;;
esac

PATH=$PATH:$tools
if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    download_micromamba
    installer=$tools/micromamba
fi

# The packages are named on the command line, since only then do all three installers leave out
# the channels of the user's own settings. The patterns in them are not for the shell.
set -f
packages=$(sed -n '/^dependencies:/,$ s/^ *- *//p' environment.yml)
size=4
if [ "${2:-}" = cuda ]; then
    # That PyTorch needs a newer Python than GDCM allows, so the tests keep the other environment.
    packages="$(echo "$packages" | grep -v -e torch -e ^python= -e ^gdcm=) python=3.13"
    packages="$packages libtorch=2.10.*=cuda129* pytorch=2.10.*=cuda129*"
    size=10
    # The machine that builds needs no driver.
    export CONDA_OVERRIDE_CUDA=12.9
fi
action=create
[ -d "$prefix/conda-meta" ] && action=install
echo "Installing the build and test tools from conda-forge in $prefix (about $size GB)"
# shellcheck disable=SC2086
"$installer" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    $packages
