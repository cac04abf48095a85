// SPDX-License-Identifier: GPL-2.0-only OR MIT
//! Events and tasks of known counts, through Intel's crate.
use std::time::{Duration, Instant};

use ittapi::{Domain, Event, Task};

#[inline(never)]
fn in_event() {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(300) {}
}

fn serve() {
    let domain = Domain::new("shop");
    let event = Event::new("lookup");
    for _ in 0..250 {
        let _task = Task::begin(&domain, "order");
        for _ in 0..2 {
            let started = event.start();
            in_event();
            drop(started);
        }
    }
}

fn main() {
    let other = std::thread::spawn(serve);
    serve();
    other.join().unwrap();
    ittapi::pause();
    serve();
    ittapi::resume();
    Task::begin(&Domain::new("shop"), "closing").end();
}
