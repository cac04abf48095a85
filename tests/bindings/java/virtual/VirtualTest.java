// SPDX-License-Identifier: GPL-2.0-only OR MIT
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.BeforeClass;
import org.junit.Test;
import stackpulse.LabelledExecutors;
import stackpulse.Labels;
import stackpulse.Scope;

/** Must be the first to use the package in its JVM. */
public class VirtualTest {
    private static final Object[] MONITORS = {new Object(), new Object()};

    /** Every way off a carrier. From Java 24, a monitor is one too. */
    private static void switchAndExpect(int number, String labels) throws InterruptedException {
        Published.expect(labels);
        Thread.yield();
        Published.expect(labels);
        Thread.sleep(1);
        Published.expect(labels);
        if (number % 50 < 2) {
            Object monitor = MONITORS[number / 50 % 2];
            synchronized (monitor) {
                Published.expect(labels);
                monitor.wait(1);
                Published.expect(labels);
                Thread.sleep(1);
            }
            Published.expect(labels);
        }
    }

    private static void serve(int number) throws InterruptedException {
        if (number % 3 != 0) {
            try (Scope scope = Labels.of("request", number).enter()) {
                switchAndExpect(number, "request=" + number);
            }
        }
        switchAndExpect(number, "");
    }

    private static void awaitAll(List<Future<?>> results) throws Exception {
        for (Future<?> result : results) {
            result.get(1, TimeUnit.MINUTES);
        }
    }

    private static Callable<Void> request(int number, CountDownLatch start) {
        return () -> {
            start.await();
            serve(number);
            return null;
        };
    }

    @BeforeClass
    public static void threadsFromBeforeTheLibraryWasLoadedHaveLabels() throws Exception {
        CountDownLatch loaded = new CountDownLatch(1);
        List<Future<?>> results = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                results.add(threads.submit(request(i, loaded)));
            }
            Thread.sleep(100);
            results.add(threads.submit(() -> {
                try (Scope scope = Labels.of("first", "user").enter()) {
                    loaded.countDown();
                    switchAndExpect(0, "first=user");
                }
                return null;
            }));
        }
        awaitAll(results);
    }

    @Test
    public void tenThousandInterleavedThreadsHaveTheirOwn() throws Exception {
        CountDownLatch start = new CountDownLatch(1);
        List<Future<?>> results = new ArrayList<>();
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
        for (int i = 0; i < 10_000; i++) {
            results.add(threads.submit(request(i, start)));
        }
        start.countDown();
        awaitAll(results);
    }

    @Test
    public void aWrappedExecutorPassesLabelsOn() throws Exception {
        try (ExecutorService threads = LabelledExecutors.wrap(Executors.newVirtualThreadPerTaskExecutor());
                Scope scope = Labels.of("a", 1).enter()) {
            assertEquals("a=1", threads.submit(Published::labels).get());
        }
    }

    private static long residentPages() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
    }

    @Test
    public void aThreadThatEndsInsideAScopeFreesIt() throws Exception {
        Labels large = Labels.of("large", "x".repeat(1 << 20));
        long before = residentPages();
        for (int i = 0; i < 500; i++) {
            Thread.ofVirtual().start(large::enter).join();
            Thread.ofPlatform().start(large::enter).join();
        }
        assertTrue(residentPages() - before < 25_000);
    }

    /** Only a scheduler of one's own lets a carrier have labels, and look at them between mounts. */
    @Test
    public void aCarrierAndItsThreadsNeverShareLabels() throws Exception {
        Set<String> betweenMounts = ConcurrentHashMap.newKeySet();
        AtomicInteger mounts = new AtomicInteger();
        ExecutorService carriers = Executors.newFixedThreadPool(3);
        Executor scheduler = mount -> carriers.execute(() -> {
            try (Scope scope = Labels.of("carrier", "own").enter()) {
                mount.run();
                betweenMounts.add(Published.labels());
                mounts.incrementAndGet();
            }
        });
        Constructor<?> builder = Class.forName("java.lang.ThreadBuilders$VirtualThreadBuilder")
                .getDeclaredConstructor(Executor.class);
        builder.setAccessible(true);
        List<Future<?>> results = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            int number = i;
            FutureTask<Scope> task = new FutureTask<>(() -> {
                serve(number);
                return Labels.of("left", "open").enter();
            });
            ((Thread.Builder) builder.newInstance(scheduler)).start(task);
            results.add(task);
        }
        awaitAll(results);
        carriers.close();
        assertEquals(Set.of("carrier=own"), betweenMounts);
        assertTrue(mounts.get() > 1000);
    }
}
