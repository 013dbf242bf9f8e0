#!/usr/bin/env bash
# Runs the counter's tests on the NEON backend, under QEMU. Needs the aarch64-unknown-linux-gnu Rust target and, on
# Debian, the packages qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
set -euo pipefail
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
exec cargo test --target aarch64-unknown-linux-gnu --manifest-path "$(dirname "$0")/../crates/toolshape-tokens/Cargo.toml" --lib "$@"
