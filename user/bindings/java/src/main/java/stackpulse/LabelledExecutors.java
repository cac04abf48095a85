// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;

/** Wraps executors, so that each task runs with the labels of the thread that submitted it. */
public final class LabelledExecutors {
    private LabelledExecutors() {
    }

    /**
     * Wraps a plain executor.
     *
     * @param executor what runs the tasks
     * @return an executor that passes labels on
     */
    public static Executor wrap(Executor executor) {
        Objects.requireNonNull(executor, "executor");
        return task -> executor.execute(Labels.current().wrap(task));
    }

    /**
     * Wraps a service. Shutting down the wrapper shuts down the service.
     *
     * @param service what runs the tasks
     * @return a service that passes labels on
     */
    public static ExecutorService wrap(ExecutorService service) {
        return new LabelledService(service);
    }

    /**
     * Wraps a scheduler. A periodic task has the same labels in every run.
     *
     * @param scheduler what runs the tasks
     * @return a scheduler that passes labels on
     */
    public static ScheduledExecutorService wrap(ScheduledExecutorService scheduler) {
        return new LabelledScheduler(scheduler);
    }
}
