// SPDX-License-Identifier: GPL-2.0-only OR MIT
//! Usage: rust-tasks std|tokio MILLISECONDS
//! Four tenants share a lock of that kind, and one holds it for long in every fourth request. Each
//! request's labels lie within its tenant's. It prints how long each request took.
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

async fn run_tenant(place: u64, tenant: &str, is_async: bool, end: Instant) -> String {
    let mut account = String::new();
    for n in (1..).take_while(|_| Instant::now() < end) {
        let name = format!("{tenant}-{n}");
        let request = serve(is_async, place == 0 && n % 4 == 0);
        let wall = request.with_label("request", &name).await;
        account += &format!("request {name} {}\n", wall.as_nanos());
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
    tokio::time::timeout(2 * EXPORT, request).await.unwrap_err();
    println!("request cancelled {}", start.elapsed().as_nanos());
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let is_async = words[1] == "tokio";
    let end = Instant::now() + Duration::from_millis(words[2].parse().unwrap());
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(4).enable_time().build().unwrap();
    let tasks: Vec<_> = (0..)
        .zip(["initech", "acme", "globex", "hooli"])
        .map(|(place, tenant)| {
            runtime.spawn(run_tenant(place, tenant, is_async, end).with_label("tenant", tenant))
        })
        .collect();
    for task in tasks {
        print!("{}", runtime.block_on(task).unwrap());
    }
    runtime.block_on(runtime.spawn(give_up())).unwrap();
}
