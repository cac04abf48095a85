// SPDX-License-Identifier: GPL-2.0-only OR MIT
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import stackpulse.Labels;
import stackpulse.Scope;

/** Prints the nanoseconds that the thing named by its argument takes, for tests/bench/java_package. */
public final class Cost {
    private static final int REPEATS = 100_000;

    private Cost() {
    }

    /** The first runs also warm the compiler up. */
    private static long best(Runnable work) {
        long best = Long.MAX_VALUE;
        for (int run = 0; run < 10; run++) {
            long start = System.nanoTime();
            for (int i = 0; i < REPEATS; i++) {
                work.run();
            }
            best = Math.min(best, (System.nanoTime() - start) / REPEATS);
        }
        return best;
    }

    private static void scope() {
        Labels.of("tenant", "acme").enter().close();
    }

    private static long nested(Runnable work) {
        Labels outer = Labels.of("method", "GET").and("route", "/items/{id}").and("user", "ann");
        try (Scope scope = outer.enter()) {
            return best(work);
        }
    }

    private static void await(ExecutorService threads, Runnable task) {
        try {
            threads.submit(task).get();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private static long onVirtualThread(String what) throws Exception {
        ExecutorService threads =
                (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        return threads.submit(() -> {
            switch (what) {
                case "plain-yield":
                    return best(Thread::yield);
                case "yield":
                    return nested(Thread::yield);
                case "plain-thread":
                    return best(() -> await(threads, () -> { }));
                default:
                    return best(() -> await(threads, Cost::scope));
            }
        }).get();
    }

    private static long measure(String what) throws Exception {
        switch (what) {
            case "scope":
                return best(Cost::scope);
            case "nested":
                return nested(Cost::scope);
            default:
                return onVirtualThread(what);
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(measure(arguments[0]));
    }
}
