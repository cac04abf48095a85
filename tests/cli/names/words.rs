// SPDX-License-Identifier: GPL-2.0-only OR MIT
//! Generics, closures and trait methods, inlined deeply.
use std::collections::HashMap;

fn main() {
    let mut counts = HashMap::new();
    std::env::args().for_each(|word| *counts.entry(word).or_insert(0) += 1);
    println!("{:?}", counts.iter().max_by_key(|(_, count)| **count));
}
