// SPDX-License-Identifier: GPL-2.0-only OR MIT
//! chains MILLISECONDS: runs under known chains of Rust frames, and prints them.
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// After a call, keeps it from becoming a jump.
fn keep<T: Copy>(value: T) {
    unsafe { std::ptr::read_volatile(&value) };
}

/// Long gaps count for little, so that a busy machine does not starve a chain of samples.
#[inline(always)]
fn repeat(mut left: Duration, mut work: impl FnMut()) {
    while !left.is_zero() {
        let start = Instant::now();
        work();
        left = left.saturating_sub(start.elapsed().min(Duration::from_millis(1)));
    }
}

#[no_mangle]
#[inline(never)]
fn fill_map(count: u64) -> usize {
    let map: BTreeMap<_, _> = (0..count).map(|i| (format!("{:x}", i * 7919), i)).collect();
    map.len()
}

#[no_mangle]
#[inline(never)]
fn recurse(depth: u32, time: Duration) {
    if depth > 1 {
        recurse(depth - 1, time);
    } else {
        repeat(time, || keep(fill_map(100)));
    }
    keep(depth);
}

#[no_mangle]
#[inline(never)]
fn in_thread(time: Duration) {
    repeat(time, || keep(fill_map(200)));
}

#[no_mangle]
#[inline(never)]
fn in_main(time: Duration) {
    recurse(3, time);
    keep(time);
}

fn main() {
    let milliseconds = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let time = Duration::from_millis(milliseconds.expect("usage: chains MILLISECONDS"));

    println!("main;*;in_main;recurse;recurse;recurse;fill_map\nin_thread;fill_map");
    in_main(time);
    std::thread::spawn(move || in_thread(time)).join().unwrap();
}
