// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;

/**
 * Keys and values that say, in a profile, what a thread was working on. An instance never changes,
 * so any number of threads may use it at once.
 *
 * <pre>{@code
 * try (Scope scope = Labels.of("tenant", "acme").enter()) {
 *     serve(request);
 * }
 * }</pre>
 */
public final class Labels {
    static final Labels NONE = new Labels(new Label[0]);

    private final Label[] labels;

    private Labels(Label[] labels) {
        this.labels = labels;
    }

    /**
     * Makes one label.
     *
     * @param key the label's key
     * @param value anything, which {@link String#valueOf(Object)} converts
     * @return that label
     */
    public static Labels of(String key, Object value) {
        return new Labels(new Label[] {new Label(key, value)});
    }

    /**
     * Makes a label of each entry.
     *
     * @param entries keys and values, as for {@link #of(String, Object)}
     * @return those labels
     */
    public static Labels of(Map<String, ?> entries) {
        return new Labels(entries.entrySet().stream()
                .map(entry -> new Label(entry.getKey(), entry.getValue())).toArray(Label[]::new));
    }

    /**
     * Tells which labels the calling thread has.
     *
     * @return those of all its open scopes
     */
    public static Labels current() {
        return ThreadLabels.inForce();
    }

    /**
     * Adds a label, or replaces the value of its key.
     *
     * @param key the label's key
     * @param value anything, which {@link String#valueOf(Object)} converts
     * @return a copy of these labels with that one
     */
    public Labels and(String key, Object value) {
        return with(of(key, value));
    }

    /**
     * Adds these labels to the calling thread's. They win where a key is in both.
     *
     * @return the scope, which the same thread must close
     */
    public Scope enter() {
        ThreadLabels own = ThreadLabels.own();
        return own.open(own.labels().with(this));
    }

    /**
     * Ties a task to these labels.
     *
     * @param task what to run
     * @return a task that runs it with these labels and no others, on any thread
     */
    public Runnable wrap(Runnable task) {
        Objects.requireNonNull(task, "task");
        return () -> {
            Scope scope = ThreadLabels.own().open(this);
            try (scope) {
                task.run();
            }
        };
    }

    /**
     * Ties a task that has a result to these labels.
     *
     * @param <T> the type of the result
     * @param task what to call
     * @return a task that calls it with these labels and no others, on any thread
     */
    public <T> Callable<T> wrap(Callable<T> task) {
        Objects.requireNonNull(task, "task");
        return () -> {
            Scope scope = ThreadLabels.own().open(this);
            try (scope) {
                return task.call();
            }
        };
    }

    /**
     * Lists the labels.
     *
     * @return a map that cannot be changed
     */
    public Map<String, String> asMap() {
        Map<String, String> map = new LinkedHashMap<>();
        for (Label label : labels) {
            map.put(label.key, label.value);
        }
        return Collections.unmodifiableMap(map);
    }

    @Override
    public String toString() {
        return asMap().toString();
    }

    /** Returns them as the C library takes them. */
    byte[] packed() {
        if (labels.length == 1) {
            return labels[0].packed;
        }
        int size = 0;
        for (Label label : labels) {
            size = Math.addExact(size, label.packed.length);
        }
        ByteBuffer packed = ByteBuffer.allocate(size);
        for (Label label : labels) {
            packed.put(label.packed);
        }
        return packed.array();
    }

    private Labels with(Labels inner) {
        if (labels.length == 0) {
            return inner;
        }
        Label[] merged = Arrays.copyOf(labels, labels.length + inner.labels.length);
        int count = labels.length;
        for (Label label : inner.labels) {
            int place = 0;
            while (place < count && !merged[place].key.equals(label.key)) {
                place++;
            }
            merged[place] = label;
            count = Math.max(count, place + 1);
        }
        return new Labels(count == merged.length ? merged : Arrays.copyOf(merged, count));
    }

    private static final class Label {
        private final String key;
        private final String value;
        private final byte[] packed;

        Label(String key, Object value) {
            this.key = Objects.requireNonNull(key, "a label's key must not be null");
            this.value = String.valueOf(value);
            byte[] keyBytes = key.getBytes(StandardCharsets.UTF_8);
            byte[] valueBytes = this.value.getBytes(StandardCharsets.UTF_8);
            packed = ByteBuffer.allocate(2 * Integer.BYTES + keyBytes.length + valueBytes.length)
                    .order(ByteOrder.nativeOrder())
                    .putInt(keyBytes.length).put(keyBytes)
                    .putInt(valueBytes.length).put(valueBytes).array();
        }
    }
}
