// SPDX-License-Identifier: GPL-2.0-only OR MIT
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.After;
import org.junit.Test;
import stackpulse.LabelledExecutors;
import stackpulse.Labels;
import stackpulse.Scope;

public class ExecutorTest {
    private static final Callable<String> READ = Published::labels;
    private final ScheduledExecutorService plain = Executors.newSingleThreadScheduledExecutor();
    private final ScheduledExecutorService pool = LabelledExecutors.wrap(plain);
    private final BlockingQueue<String> seen = new LinkedBlockingQueue<>();
    private final Runnable note = () -> seen.add(Published.labels());

    @After
    public void theThreadKeepsNothing() throws Exception {
        assertEquals("", plain.submit(READ).get());
        pool.shutdown();
        assertTrue(pool.awaitTermination(1, MINUTES) && plain.isTerminated());
    }

    @Test
    public void everyWayToSubmitPassesLabelsOn() throws Exception {
        try (Scope scope = Labels.of("a", 1).enter()) {
            pool.execute(note);
            pool.submit(note);
            pool.submit(note, 0);
            pool.schedule(note, 1, MILLISECONDS);
            LabelledExecutors.wrap((Executor) plain).execute(note);
            seen.add(pool.submit(READ).get());
            seen.add(pool.schedule(READ, 1, MILLISECONDS).get());
            seen.add(pool.invokeAll(List.of(READ)).get(0).get());
            seen.add(pool.invokeAll(List.of(READ), 1, MINUTES).get(0).get());
            seen.add(pool.invokeAny(List.of(READ)));
            seen.add(pool.invokeAny(List.of(READ), 1, MINUTES));
        }
        for (int i = 0; i < 11; i++) {
            assertEquals("a=1", seen.poll(1, MINUTES));
        }
    }

    @Test
    public void periodicTasksKeepTheirLabels() throws Exception {
        try (Scope scope = Labels.of("a", 1).enter()) {
            pool.scheduleAtFixedRate(note, 0, 1, MILLISECONDS);
            pool.scheduleWithFixedDelay(note, 0, 1, MILLISECONDS);
        }
        for (int i = 0; i < 10; i++) {
            assertEquals("a=1", seen.poll(1, MINUTES));
        }
    }

    @Test
    public void aTaskThatFailsOrLeavesAScopeOpenIsCleanedUp() throws Exception {
        pool.submit(() -> Labels.of("left", "open").enter()).get();
        try (Scope scope = Labels.of("a", 1).enter()) {
            assertThrows(ExecutionException.class, pool.submit(() -> List.of().get(0))::get);
        }
    }

    @Test
    public void aTaskHasNoneOfItsRunnersLabels() throws Exception {
        Callable<String> labelled = Labels.of("a", 1).wrap(READ);
        Callable<String> unlabelled = Labels.current().wrap(READ);
        try (Scope scope = Labels.of("b", 2).enter()) {
            assertEquals("a=1", labelled.call());
            assertEquals("", unlabelled.call());
            Published.expect("b=2");
        }
    }

    @Test
    public void stagesPassLabelsOn() throws Exception {
        try (Scope scope = Labels.of("a", 1).enter()) {
            assertEquals("a=1 a=1", CompletableFuture.supplyAsync(Published::labels, pool)
                    .thenApplyAsync(first -> first + " " + Published.labels(), pool).get());
        }
    }

    /** In some versions, its threads lose their thread-locals between tasks. */
    @Test(timeout = 60_000)
    public void theCommonPoolRunsManyTasksAndCloses() throws Exception {
        ExecutorService common = LabelledExecutors.wrap(ForkJoinPool.commonPool());
        List<Future<String>> results = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) {
            try (Scope scope = Labels.of("request", i).enter()) {
                results.add(common.submit(READ));
            }
        }
        for (int i = 0; i < results.size(); i++) {
            assertEquals("request=" + i, results.get(i).get());
        }
        if (common instanceof AutoCloseable) {
            ((AutoCloseable) common).close();
        }
    }
}
