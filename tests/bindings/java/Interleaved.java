// SPDX-License-Identifier: GPL-2.0-only OR MIT
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import stackpulse.LabelledExecutors;
import stackpulse.Labels;
import stackpulse.Scope;

/**
 * Tasks of three kinds take turns, on virtual threads where Java has them. Each kind spends its
 * time in a C function of its own, so a sample's leaf tells which label it must have. The third
 * kind sets none.
 */
public final class Interleaved {
    static {
        System.loadLibrary("witness");
    }

    private Interleaved() {
    }

    private static native void red();

    private static native void green();

    private static native void plain();

    private static Runnable afterYielding(Runnable work) {
        return () -> {
            Thread.yield();
            work.run();
        };
    }

    private static ExecutorService threads() throws ReflectiveOperationException {
        if (Runtime.version().feature() < 21) {
            return Executors.newFixedThreadPool(2);
        }
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** Takes the number of tasks. */
    public static void main(String[] arguments) throws Exception {
        ExecutorService unwrapped = threads();
        ExecutorService wrapped = LabelledExecutors.wrap(unwrapped);
        List<Future<?>> results = new ArrayList<>();
        for (int i = 0; i < Integer.parseInt(arguments[0]); i += 3) {
            try (Scope scope = Labels.of("kind", "red").enter()) {
                results.add(wrapped.submit(afterYielding(Interleaved::red)));
                results.add(unwrapped.submit(afterYielding(Interleaved::plain)));
            }
            results.add(unwrapped.submit(() -> {
                try (Scope scope = Labels.of("kind", "green").enter()) {
                    afterYielding(Interleaved::green).run();
                }
            }));
        }
        for (Future<?> result : results) {
            result.get();
        }
        wrapped.shutdown();
    }
}
