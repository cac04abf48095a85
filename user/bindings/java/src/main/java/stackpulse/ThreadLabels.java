// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

import java.lang.reflect.Method;

/** One thread's open scopes. The C library has a set of labels for each of them. */
final class ThreadLabels {
    private static final ThreadLocal<ThreadLabels> OWN = new ThreadLocal<>();
    private static final Method IS_VIRTUAL = findIsVirtual();

    private final Thread thread = Thread.currentThread();
    private final long layers = newLayers(thread);
    private Scope innermost;

    private ThreadLabels() {
    }

    static ThreadLabels own() {
        ThreadLabels own = OWN.get();
        if (own == null) {
            own = new ThreadLabels();
            OWN.set(own);
        }
        return own;
    }

    static Labels inForce() {
        ThreadLabels own = OWN.get();
        return own == null ? Labels.NONE : own.labels();
    }

    Labels labels() {
        return innermost == null ? Labels.NONE : innermost.labels;
    }

    /** Opens a scope in which the thread has these labels and no others. */
    Scope open(Labels labels) {
        Scope scope = new Scope(this, labels, innermost);
        if (layers != 0) {
            byte[] packed = labels.packed();
            if (!Native.push(layers, packed, packed.length)) {
                throw new OutOfMemoryError("no native memory for labels");
            }
        }
        innermost = scope;
        return scope;
    }

    void close(Scope scope) {
        if (!scope.isOpen) {
            return;
        }
        if (Thread.currentThread() != thread) {
            throw new IllegalStateException("a scope of labels that " + thread + " opened must be"
                    + " closed there; pass labels to another thread with Labels.current().wrap()");
        }
        // A pool may erase its threads' locals between tasks, and the layers then have a new owner.
        boolean hasLayers = layers != 0 && OWN.get() == this;
        while (scope.isOpen) {
            if (hasLayers) {
                Native.pop(layers);
            }
            innermost.isOpen = false;
            innermost = innermost.outer;
        }
    }

    private static long newLayers(Thread current) {
        if (!isVirtual(current)) {
            return Native.IS_LOADED ? Native.ofPlatformThread() : 0;
        }
        if (!Native.FOLLOWS_VIRTUAL_THREADS) {
            return 0;
        }
        // It was running as the library was loaded, and is followed from its next mount.
        if (!Native.isFollowed()) {
            Thread.yield();
        }
        return Native.ofVirtualThread(current);
    }

    private static Method findIsVirtual() {
        try {
            return Thread.class.getMethod("isVirtual");
        } catch (NoSuchMethodException e) {
            return null;
        }
    }

    private static boolean isVirtual(Thread thread) {
        try {
            return IS_VIRTUAL != null && (Boolean) IS_VIRTUAL.invoke(thread);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
