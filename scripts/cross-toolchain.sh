# shellcheck shell=bash
# Defines `cross_cargo`, a cargo that has the standard libraries of macOS and Windows. The toolchain goes into .cache/.

cache="$PWD/.cache"
cross_path="$PATH"
cross_targets=(aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc)
if command -v micromamba >/dev/null; then
    if [[ ! -f "$cache/cross/complete" ]]; then
        rm -rf "$cache/cross"
        packages=(rust rust-src "${cross_targets[@]/#/rust-std-}")
        micromamba create --yes --quiet --prefix "$cache/cross" --channel conda-forge "${packages[@]/%/=1.94.0}"
        touch "$cache/cross/complete"
    fi
    cross_path="$cache/cross/bin:$PATH"
else
    rustup target add "${cross_targets[@]}" x86_64-pc-windows-gnu
fi

cross_cargo() {
    PATH="$cross_path" CARGO_TARGET_DIR="$cache/cross-target" cargo "$@"
}
