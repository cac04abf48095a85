// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** A task has the labels under which it was scheduled. */
final class LabelledScheduler extends LabelledService implements ScheduledExecutorService {
    private final ScheduledExecutorService scheduler;

    LabelledScheduler(ScheduledExecutorService scheduler) {
        super(scheduler);
        this.scheduler = scheduler;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return scheduler.schedule(Labels.current().wrap(task), delay, unit);
    }

    @Override
    public <T> ScheduledFuture<T> schedule(Callable<T> task, long delay, TimeUnit unit) {
        return scheduler.schedule(Labels.current().wrap(task), delay, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long delay, long period,
            TimeUnit unit) {
        return scheduler.scheduleAtFixedRate(Labels.current().wrap(task), delay, period, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long delay, long pause,
            TimeUnit unit) {
        return scheduler.scheduleWithFixedDelay(Labels.current().wrap(task), delay, pause, unit);
    }
}
