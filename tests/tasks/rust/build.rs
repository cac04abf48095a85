// SPDX-License-Identifier: GPL-2.0-only OR MIT
fn main() {
    custom_labels::build::emit_build_instructions();
}
