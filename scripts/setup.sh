# Sourced by `run` and `test`: finds or installs what they need, and says what and why before it installs anything.
# conda-forge's packages go to a cache folder and need no root. Nothing is installed that is already there.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
cache=${SCORIA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/scoria}
conda=$(command -v micromamba mamba conda | head -n 1 || true)

say() { echo "scoria: $*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null; }
has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$1" >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
apt_install() { as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2; }

# from_distribution WHY APT_PACKAGES DNF_PACKAGES PACMAN_PACKAGES
# shellcheck disable=SC2086
from_distribution() {
    if has apt-get; then
        say "installing $2, $1"
        as_root apt-get update -qq >&2 || say "some package lists could not be updated"
        apt_install $2
    elif has dnf; then
        say "installing $3, $1"
        as_root dnf install -y $3 >&2
    elif has pacman; then
        say "installing $4, $1"
        as_root pacman -S --needed --noconfirm $4 >&2
    else
        fail "please install what Debian calls $2, $1"
    fi
}

# from_conda WHY FOLDER PACKAGE...
from_conda() {
    local why=$1 prefix=$cache/$2
    shift 2
    if [ ! -e "$prefix/complete" ]; then
        say "installing $* from conda-forge into $prefix, $why"
        rm -rf "$prefix"
        "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
        touch "$prefix/complete"
    fi
}

add_libraries() { export LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}; }

need_compilers() {
    has cargo || fail "please install Rust 1.95 or newer"
    has c++ || from_distribution "to link programs" "g++" "gcc-c++" "gcc"
    if [ -n "${SHADERC_LIB_DIR:-}${VULKAN_SDK:-}" ]; then
        return
    elif compgen -G "/usr/lib*/libshaderc_combined.a" >/dev/null || compgen -G "/usr/lib/*/libshaderc_combined.a" >/dev/null; then
        # Debian's is not whole without these.
        if has dpkg && ! dpkg -s glslang-dev spirv-tools >/dev/null 2>&1; then
            from_distribution "which shaderc needs" "glslang-dev spirv-tools" "" ""
        fi
    elif [ -n "$conda" ]; then
        from_conda "to compile shaders" shaderc shaderc
        export SHADERC_LIB_DIR=$cache/shaderc/lib
        add_libraries "$SHADERC_LIB_DIR"
    else
        from_distribution "to compile shaders" "libshaderc-dev glslang-dev spirv-tools" "libshaderc-devel libshaderc-static" "shaderc"
    fi
}

# build CARGO_ARGUMENT...
build() {
    # shaderc-sys does not notice when its library has moved.
    local stamp=$target/shaderc-source source=${SHADERC_LIB_DIR:-${VULKAN_SDK:-system}}
    if [ -e "$stamp" ] && [ "$(cat "$stamp")" != "$source" ]; then
        for profile in dev release; do
            cargo clean -q --manifest-path "$root/Cargo.toml" --profile $profile -p shaderc-sys -p scoria-glsl
        done
    fi
    mkdir -p "$target"
    echo "$source" >"$stamp"
    cargo build --locked --manifest-path "$root/Cargo.toml" "$@"
}

need_conda_vulkan() {
    from_conda "$1" vulkan mesa-lavapipe vulkan-validation-layers libvulkan-loader
    add_libraries "$cache/vulkan/lib"
}

# need_driver COMMAND...: the system's, if the command works with it; else lavapipe, which draws on the CPU.
need_driver() {
    local why="as no Vulkan driver here qualifies" codename
    "$@" >/dev/null 2>&1 && return
    if [ -n "$conda" ]; then
        need_conda_vulkan "$why"
        VK_DRIVER_FILES=$(compgen -G "$cache/vulkan/share/vulkan/icd.d/lvp_icd*.json")
        export VK_DRIVER_FILES
    else
        from_distribution "$why" "libvulkan1 mesa-vulkan-drivers" "vulkan-loader mesa-vulkan-drivers" "vulkan-icd-loader vulkan-swrast"
        if ! "$@" >/dev/null 2>&1 && grep -qx ID=debian /etc/os-release; then
            codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
            say "installing mesa-vulkan-drivers from $codename-backports, as this release's own is too old"
            if ! apt-cache policy | grep "$codename-backports" >/dev/null; then
                # shellcheck disable=SC2016
                apt-get indextargets --format "deb \$(REPO_URI) $codename-backports main" "Release: $codename" "Origin: Debian" |
                    sed -n 1p | as_root tee /etc/apt/sources.list.d/scoria-backports.list >&2
                as_root apt-get update -qq >&2 || say "some package lists could not be updated"
            fi
            apt_install -t "$codename-backports" mesa-vulkan-drivers
        fi
    fi
    "$@" >/dev/null
}

need_validation_layer() {
    local why="to check the use of Vulkan"
    if [ -n "${VK_LAYER_PATH:-}${VULKAN_SDK:-}" ]; then
        return
    elif [ -n "$conda" ]; then
        need_conda_vulkan "$why"
        export VK_LAYER_PATH=$cache/vulkan/share/vulkan/explicit_layer.d
    elif ! has_library libVkLayer_khronos_validation; then
        from_distribution "$why" "vulkan-validationlayers" "vulkan-validation-layers" "vulkan-validation-layers"
    fi
}

need_sound_headers() {
    pkg-config --exists alsa 2>/dev/null ||
        from_distribution "to build with sound" "libasound2-dev pkg-config" "alsa-lib-devel pkgconf" "alsa-lib pkgconf"
}

# The tests make their sound files, and draw text in fonts that have Arabic and CJK.
need_encoders_and_fonts() {
    { has oggenc && has flac && has lame; } ||
        from_distribution "to test sound files" "vorbis-tools flac lame" "vorbis-tools flac lame" "vorbis-tools flac lame"
    [ "$(find /usr/share/fonts -name DejaVuSans.ttf -o -name DroidSansFallbackFull.ttf 2>/dev/null | wc -l)" -ge 2 ] ||
        from_distribution "to test text" "fonts-dejavu-core fonts-droid-fallback" \
            "dejavu-sans-fonts google-droid-sans-fonts" "ttf-dejavu ttf-droid"
}

need_gamepad_headers() {
    pkg-config --exists libudev 2>/dev/null ||
        from_distribution "to build with gamepads" "libudev-dev pkg-config" "systemd-devel pkgconf" "systemd-libs pkgconf"
}

need_window_libraries() {
    for library in libX11-xcb.so libXcursor.so libXi.so libxkbcommon-x11.so; do
        has_library $library || from_distribution "to open windows" "libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0" \
            "libX11-xcb libXcursor libXi libxkbcommon-x11" "libx11 libxcursor libxi libxkbcommon-x11"
    done
}

need_cargo_deny() {
    if has cargo-deny; then
        return
    elif [ -n "$conda" ]; then
        from_conda "to check licences" deny cargo-deny
    else
        say "installing cargo-deny into $cache/deny, to check licences"
        cargo install -q --locked --root "$cache/deny" cargo-deny
    fi
    PATH=$PATH:$cache/deny/bin
}

# Unpacks, and does not install, Debian 13's packages for `scripts/debian-13`: Mesa's drivers for real GPUs with drm-shim,
# SPIRV-Cross and a Wayland compositor. They come with all that they depend on, from the mirror that apt uses here.
need_debian_13() {
    local home=$cache/debian-13 apt mirror
    [ -e "$home/complete" ] && return
    grep -qx ID=debian /etc/os-release || fail "the tests of drivers need Debian"
    say "unpacking Debian 13's Mesa, SPIRV-Cross and Sway into $home, to test other drivers"
    as_root apt-get update -qq >&2 || say "some package lists could not be updated"
    rm -rf "$home"
    mkdir -p "$home"/apt/{lists/partial,archives/partial,none}
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Origin: Debian" "Label: Debian" | sed -n 1p)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$home/apt/sources.list"
    touch "$home/apt/status"
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$home/apt/sources.list" -o "Dir::Etc::SourceParts=$home/apt/none"
        -o "Dir::State::Lists=$home/apt/lists" -o "Dir::State::Status=$home/apt/status" -o "Dir::Cache=$home/apt"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2
    "${apt[@]}" install -y --download-only --no-install-recommends \
        mesa-vulkan-drivers mesa-drm-shim libvulkan-dev spirv-cross sway grim >&2
    find "$home/apt/archives" -name '*.deb' -exec dpkg --extract {} "$home" \;
    rm -r "$home/apt"
    touch "$home/complete"
}

# check_for TRIPLE CARGO_ARGUMENT...: `cargo check` for another system. Nothing is linked, so C++ is not compiled.
check_for() {
    local triple=$1 why="to check the code for $1" version name
    shift
    name=${triple//-/_}
    version=$(rustc --version | cut -d' ' -f2)
    (
        if [ -d "$(rustc --print sysroot)/lib/rustlib/$triple" ]; then
            :
        elif [ -z "$conda" ]; then
            say "installing Rust's library for $triple, $why"
            rustup target add "$triple"
        elif "$conda" search -q --override-channels -c conda-forge "rust-std-$triple=$version" 2>&1 | grep -q "^ *Version"; then
            from_conda "$why" "$triple-$version" "rust-std-$triple=$version"
            export "CARGO_TARGET_${name^^}_RUSTFLAGS=--sysroot $cache/$triple-$version"
        else
            # The library has to be of the compiler's own version, so a newer compiler comes with it.
            from_conda "$why" "$triple" "rust>=$version" "rust-std-$triple"
            export RUSTC=$cache/$triple/bin/rustc CARGO_TARGET_DIR=$target/$name
        fi
        export "CXX_$name=true" "CC_$name=true" "AR_$name=$root/scripts/empty-archive"
        cargo check --locked --target "$triple" "$@"
    )
}
