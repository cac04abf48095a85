// SPDX-License-Identifier: GPL-2.0-only OR MIT
fn main() {
    #[cfg(feature = "v0")]
    v0::build::emit_build_instructions();
    #[cfg(feature = "v1")]
    v1::build::emit_build_instructions();
}
