# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each job needs, and the set-up that scripts/demo, scripts/test and .ci/run share.
# `a|b` is one package that has different names in different releases.

core_packages=(gcc libc6-dev binutils meson ninja-build 'pkg-config|pkgconf' flex bison libuv1-dev libsodium-dev libxxhash-dev
    libgnutls28-dev)
demo_packages=(libpng-dev libjpeg-dev zlib1g-dev libisal-dev)
program_packages=("${demo_packages[@]}" 'libnifti2-dev|libnifti-dev' libmicrohttpd-dev libjansson-dev
    g++ libdcmtk-dev libopenjp2-7-dev libteem-dev libtiff-dev libexif-dev libcsv-dev libopenmpi-dev libmpich-dev)
test_packages=(python3-pytest python3-numpy python3-scipy python3-pil python3-nibabel python3-pydicom time git)
# Tests that need one of these are skipped without it. Ubuntu has Chromium only as a snap.
optional_test_packages=(openmpi-bin mpich
    clang gdb graphviz make cmake dpkg-dev xz-utils libcap-dev man-db vim iproute2
    strace nftables openssh-client golly mricron-data python3-tifffile chromium chromium-driver python3-selenium)
# Installing openssh-server starts a server, which is not for a test script to do to somebody's own machine.
ci_packages=(openssh-server slurm-wlm munge qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    clang-format clang-tidy libclang-rt-dev shellcheck flake8 mypy eslint node-typescript
    libtbb-dev libomp-dev libstarpu-dev)

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

is_installed() {
    local names
    IFS='|' read -ra names <<<"$1"
    [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "${names[@]}" 2>/dev/null) == *'<installed>'* ]]
}

# Prints the first of a package's names that apt can install.
available_name() {
    local names name
    IFS='|' read -ra names <<<"$1"
    for name in "${names[@]}"; do
        if [[ $(LC_ALL=C apt-cache policy "^${name//+/[+]}\$" 2>/dev/null) == *'Candidate: '[0-9]* ]]; then
            echo "$name"
            return
        fi
    done
    return 1
}

has_package_lists() {
    # shellcheck disable=SC2016
    [[ -n $(apt-get indextargets --format '$(FILENAME)' 'Created-By: Packages') ]]
}

apt_as_root() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@")
    if [[ $(id -u) == 0 ]]; then "${command[@]}"; else sudo "${command[@]}"; fi
}

# install_packages REQUIRED... [--optional OPTIONAL...]
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed for you: docs/install.md lists what is needed."
        return
    fi
    local package name is_optional='' required=() missing=() names=()
    for package; do
        if [[ $package == --optional ]]; then
            is_optional=yes
        elif is_installed "$package"; then
            continue
        elif [[ ! $is_optional ]]; then
            required+=("$package") missing+=("$package")
        elif ! has_package_lists || available_name "$package" >/dev/null; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0

    echo "Installing the missing packages: ${missing[*]%%|*}"
    if [[ $(id -u) != 0 ]] && ! command -v sudo >/dev/null; then
        ((${#required[@]})) && die "there is no sudo; as root, run: apt-get install ${required[*]%%|*}"
        echo "There is no sudo: going on without them."
        return
    fi
    apt_as_root update || echo "apt-get update failed: trying the package lists that are here."
    for package in "${missing[@]}"; do
        if name=$(available_name "$package"); then
            names+=("$name")
        elif [[ " ${required[*]} " == *" $package "* ]]; then
            die "apt has no package ${package//|/ or }; on Ubuntu, enable the universe repository"
        else
            echo "apt has no package ${package//|/ or }: going on without it."
        fi
    done
    apt_as_root install --yes --no-install-recommends "${names[@]}" >/dev/null || die "apt-get could not install them"
    packages_changed=yes
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# configure FOLDER [MESON OPTION...]: a folder that is set up already keeps its options.
configure() {
    local folder=$1
    shift
    if [[ ! -f $folder/build.ninja ]]; then
        quietly meson setup "$folder" "$@"
    elif [[ ${packages_changed:-} || $# -gt 0 ]]; then
        quietly meson setup --reconfigure "$folder" "$@"
    fi
}
