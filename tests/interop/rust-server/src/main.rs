// SPDX-License-Identifier: GPL-2.0-only OR MIT
//! rust-server ROUNDS [async]: two threads serve alice and bob, whose requests cost twice hers.

use std::hint::black_box;

#[cfg(feature = "v0")]
use v0::{with_label, with_labels};
#[cfg(feature = "v1")]
use v1::{with_label, with_labels};

fn next_random(state: u64) -> u64 {
    state.wrapping_mul(6364136223846793005).wrapping_add(1)
}

#[inline(never)]
fn burn(steps: u64) -> u64 {
    (0..steps).fold(steps, |state, _| black_box(next_random(state)))
}

#[inline(never)]
fn render_for_alice(size: u64) {
    black_box(burn(size));
}

#[inline(never)]
fn search_for_bob(size: u64) {
    black_box(burn(2 * size));
}

/// Bob's scope lies inside alice's, whose work comes after it and so needs her label restored.
fn serve(rounds: u64) {
    let mut random = 1;
    for _ in 0..rounds {
        random = next_random(random);
        let size = 100_000 + (random >> 46);
        with_label("username", "alice", || {
            with_labels([("username", "bob"), ("plan", "paid")], || {
                search_for_bob(size)
            });
            render_for_alice(size);
        });
    }
}

#[cfg(feature = "v1")]
async fn serve_user(rounds: u64, work: fn(u64)) {
    let mut random = 1;
    for _ in 0..rounds {
        random = next_random(random);
        work(100_000 + (random >> 46));
        tokio::task::yield_now().await;
    }
}

/// The users' tasks take turns on one thread.
#[cfg(feature = "v1")]
fn serve_async(rounds: u64) {
    use v1::asynchronous::Label;

    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.expect("a runtime").block_on(async {
        let alice = serve_user(rounds, render_for_alice).with_label("username", "alice");
        let bob =
            serve_user(rounds, search_for_bob).with_labels([("username", "bob"), ("plan", "paid")]);
        for task in [tokio::spawn(alice), tokio::spawn(bob)] {
            task.await.expect("a task that ends");
        }
    });
}

fn main() {
    let rounds = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let rounds: u64 = rounds.expect("usage: rust-server ROUNDS [async]");
    let serve = match std::env::args().nth(2).as_deref() {
        #[cfg(feature = "v1")]
        Some("async") => serve_async,
        _ => serve,
    };
    std::thread::scope(|scope| {
        for worker in ["first", "second"] {
            scope.spawn(move || with_label("worker", worker, || serve(rounds)));
        }
    });
}
