// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Leaves everything to the service, so that its futures and its policies stay its own. */
class LabelledService implements ExecutorService {
    private final ExecutorService service;

    LabelledService(ExecutorService service) {
        this.service = Objects.requireNonNull(service, "executor");
    }

    @Override
    public void execute(Runnable task) {
        service.execute(Labels.current().wrap(task));
    }

    @Override
    public Future<?> submit(Runnable task) {
        return service.submit(Labels.current().wrap(task));
    }

    @Override
    public <T> Future<T> submit(Runnable task, T result) {
        return service.submit(Labels.current().wrap(task), result);
    }

    @Override
    public <T> Future<T> submit(Callable<T> task) {
        return service.submit(Labels.current().wrap(task));
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks)
            throws InterruptedException {
        return service.invokeAll(wrapAll(tasks));
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks, long timeout,
            TimeUnit unit) throws InterruptedException {
        return service.invokeAll(wrapAll(tasks), timeout, unit);
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks)
            throws InterruptedException, ExecutionException {
        return service.invokeAny(wrapAll(tasks));
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return service.invokeAny(wrapAll(tasks), timeout, unit);
    }

    @Override
    public void shutdown() {
        service.shutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
        return service.shutdownNow();
    }

    @Override
    public boolean isShutdown() {
        return service.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return service.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return service.awaitTermination(timeout, unit);
    }

    /** Overrides the method of Java 19 and later, which would wait for ever for the common pool. */
    public void close() throws Exception {
        ((AutoCloseable) service).close();
    }

    private static <T> List<Callable<T>> wrapAll(Collection<? extends Callable<T>> tasks) {
        Labels labels = Labels.current();
        List<Callable<T>> wrapped = new ArrayList<>(tasks.size());
        for (Callable<T> task : tasks) {
            wrapped.add(labels.wrap(task));
        }
        return wrapped;
    }
}
