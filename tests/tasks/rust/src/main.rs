// SPDX-License-Identifier: GPL-2.0-only OR MIT
//! Usage: rust-tasks std|tokio REQUESTS, or rust-tasks chatter MILLISECONDS
//! Four tenants share a lock of that kind, and one holds it for long in every fourth request. Each
//! request's labels lie within its tenant's. It prints how long each request took, from within its
//! labels and from without.
use std::hint::black_box;
use std::time::{Duration, Instant};

use custom_labels::asynchronous::Label;

const EXPORT: Duration = Duration::from_millis(40);

static STD_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
static TOKIO_LOCK: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

#[inline(never)]
fn finish_export<Guard>(guard: Guard) {
    drop(guard);
    black_box("exported");
}

async fn serve(is_async: bool, exports: bool) -> Duration {
    let start = Instant::now();
    if is_async {
        let guard = TOKIO_LOCK.lock().await;
        if exports {
            tokio::time::sleep(EXPORT).await;
            finish_export(guard);
        }
    } else {
        let guard = STD_LOCK.lock().unwrap();
        if exports {
            std::thread::sleep(EXPORT);
            finish_export(guard);
        }
    }
    start.elapsed()
}

async fn run_tenant(place: u64, tenant: &str, is_async: bool, requests: u64) -> String {
    let mut account = String::new();
    for n in 1..=requests {
        let name = format!("{tenant}-{n}");
        let request = serve(is_async, place == 0 && n % 4 == 0);
        let before = Instant::now();
        let wall = request.with_label("request", &name).await;
        let (least, most) = (wall.as_nanos(), before.elapsed().as_nanos());
        account += &format!("request {name} {least} {most}\n");
        let pause = Duration::from_millis(10 + (7 * n * n + 5 * place) % 20);
        if is_async {
            tokio::time::sleep(pause).await;
        } else {
            // A worker that waits for the lock holds up the timers.
            tokio::task::block_in_place(|| std::thread::sleep(pause));
        }
    }
    account
}

/// It times out from outside its labels, so it has no last turn.
async fn give_up() {
    let start = Instant::now();
    let request = tokio::time::sleep(100 * EXPORT).with_label("request", "cancelled");
    tokio::time::timeout(5 * EXPORT, request).await.unwrap_err();
    println!("request cancelled 0 {}", start.elapsed().as_nanos());
}

/// Waits far past the probes' budget, beside longer ones that are timed.
async fn chatter(end: Instant) {
    let nap = |length| async move {
        let mut napped = Duration::ZERO;
        while Instant::now() < end {
            let start = Instant::now();
            tokio::time::sleep(length).with_label("waits", "nap").await;
            napped += start.elapsed();
        }
        napped
    };
    let naps: Vec<_> = (0..20)
        .map(|i| tokio::spawn(nap(Duration::from_millis(1 + i))))
        .collect();
    let mut napped = Duration::ZERO;
    while Instant::now() < end {
        let work = async {
            let start = Instant::now();
            while start.elapsed() < Duration::from_micros(50) {}
            tokio::task::yield_now().await;
        };
        work.with_label("waits", "turn").await;
    }
    for task in naps {
        napped += task.await.unwrap();
    }
    println!("nap {}", napped.as_nanos());
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let is_async = words[1] == "tokio";
    let count = words[2].parse().unwrap();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(4).enable_time().build().unwrap();
    if words[1] == "chatter" {
        return runtime.block_on(chatter(Instant::now() + Duration::from_millis(count)));
    }
    let tasks: Vec<_> = (0..)
        .zip(["initech", "acme", "globex", "hooli"])
        .map(|(place, tenant)| {
            runtime.spawn(run_tenant(place, tenant, is_async, count).with_label("tenant", tenant))
        })
        .collect();
    for task in tasks {
        print!("{}", runtime.block_on(task).unwrap());
    }
    runtime.block_on(runtime.spawn(give_up())).unwrap();
}
