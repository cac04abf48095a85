// SPDX-License-Identifier: GPL-2.0-only OR MIT
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;

/**
 * Usage: Subject SECONDS ACCOUNT [collect|linger]
 *
 * <p>Runs each shape of calls for that long, in a thread that is named after it. Each method calls
 * note(), so that one more round with StackWalker gives every stack that there can be. With linger,
 * safepoints are frequent, and the JVM's signal handler takes long after it has redirected a thread.
 */
public class Subject {
    static final Set<String> stacks = new TreeSet<>();
    static final MutableCallSite setting = new MutableCallSite(MethodHandles.constant(long.class, 1L));
    static final MethodHandle SETTING = setting.dynamicInvoker();
    static final MethodHandle HANDLED = find("handled");
    static final LongUnaryOperator[] KINDS = {new First(), new Second(), new Third(), n -> tiny(n)};
    static final RuntimeException FAILURE = new RuntimeException();
    static final long[] source = new long[2048], copy = new long[2048];
    static final String[] TEXTS = {"a".repeat(4000), "a".repeat(4001), "a".repeat(4002)};
    static boolean isNoting;
    static long rounds;
    static volatile long sink;

    static void note() {
        if (isNoting)
            stacks.add(StackWalker.getInstance(StackWalker.Option.SHOW_REFLECT_FRAMES).walk(frames -> frames
                .skip(1)
                .map(frame -> frame.getClassName() + "." + frame.getMethodName() + " "
                    + frame.getFileName() + " " + Math.max(frame.getLineNumber(), 0))
                .collect(Collectors.joining(";"))));
    }

    static MethodHandle find(String name) {
        try {
            return MethodHandles.lookup()
                .findStatic(Subject.class, name, MethodType.methodType(long.class, long.class));
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    static long spin(long value, int count) {
        note();
        while (count-- > 0)
            value = (value * 31 + count) % 1009;
        return value;
    }

    static long tiny(long value) {
        note();
        return value * 31 + 7;
    }

    static long plain(long value) {
        note();
        value = spin(value, 300);
        return middle(value) + 1;
    }

    static long middle(long value) {
        note();
        return spin(value, 200) + spin(value + 1, 100);
    }

    static class First implements LongUnaryOperator {
        public long applyAsLong(long value) {
            note();
            return value + 1;
        }
    }

    static class Second implements LongUnaryOperator {
        public long applyAsLong(long value) {
            note();
            return tiny(value);
        }
    }

    static class Third implements LongUnaryOperator {
        public synchronized long applyAsLong(long value) {
            note();
            return many(value, 1, 2, 3, 4, 5, 6, 7, 8, 9.0);
        }
    }

    static long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j) {
        note();
        return a + b + c + d + e + f + g + h + i + (long) j;
    }

    /** Nearly all of its time goes to entering and leaving methods. */
    static long hurry(long value) {
        note();
        for (int i = 0; i < 100; i++)
            value = KINDS[i % KINDS.length].applyAsLong(value);
        return value;
    }

    static long recursion(long value) {
        note();
        return down(value, 20);
    }

    static long down(long value, int depth) {
        note();
        if (depth == 0)
            return spin(value, 200);
        return down(value + 1, depth - 1) + 1;
    }

    static long thrown(long value) {
        note();
        try {
            return failing(value);
        } catch (RuntimeException expected) {
            return spin(value, 3000);
        }
    }

    static long failing(long value) {
        note();
        if (spin(value, 3000) >= -1009)
            throw FAILURE;
        return 0;
    }

    /** The JVM leaves these checks to the hardware, and its signal handler does the rest. */
    static long faults(long value) {
        note();
        for (int kind = 0; kind < 3; kind++) {
            try {
                value += fault(kind, null, null, value >> 40);
            } catch (NullPointerException | ArithmeticException expected) {
                value = spin(value & 0xffff, 3000);
            }
        }
        return value;
    }

    static long fault(int kind, long[] array, LongUnaryOperator operator, long divisor) {
        note();
        return kind == 0 ? array.length : kind == 1 ? operator.applyAsLong(0) : kind / divisor;
    }

    /** Stubs, intrinsics, and calls into the VM. */
    static long library(long value) {
        note();
        System.arraycopy(source, 0, copy, 0, 2000 + (int) (value & 7));
        value += TEXTS[(int) (value & 1)].compareTo(TEXTS[2]);
        value += new Throwable().hashCode() & 1;
        value += new long[2][(int) (value & 63)].length;
        return value + (long) Math.log(value & 1023 | 1);
    }

    static long handle(long value) {
        note();
        try {
            return (long) HANDLED.invokeExact(value);
        } catch (Throwable error) {
            throw new AssertionError(error);
        }
    }

    static long handled(long value) {
        note();
        return spin(value, 100);
    }

    static native long inC(long value);

    static long jni(long value) {
        note();
        return inC(value);
    }

    static long fromC(long value) {
        note();
        return spin(value, 300);
    }

    /** Its compiled code depends on the setting, which changes while its frame is on the stack. */
    static long deoptimised(long value) {
        note();
        try {
            value += (long) SETTING.invokeExact();
        } catch (Throwable error) {
            throw new AssertionError(error);
        }
        return upset(value) + 1;
    }

    static long upset(long value) {
        note();
        boolean isDue = ++rounds % 20_000 == 0;
        if (isDue)
            setting.setTarget(MethodHandles.constant(long.class, rounds));
        return spin(value, isDue ? 2_000_000 : 20);
    }

    static long virtual(long value) {
        note();
        return spin(value, 300);
    }

    /** After it has yielded, the JVM brings its frames back a few at a time. */
    static long yielding(long value) {
        note();
        return descend(value, 30);
    }

    static long descend(long value, int depth) {
        note();
        if (depth > 0)
            return descend(value, depth - 1) + 1;
        Thread.yield();
        return spin(value, 300_000);
    }

    static long repeat(LongUnaryOperator shape, long nanoseconds) {
        long value = 1, end = System.nanoTime() + nanoseconds;
        do {
            for (int i = 0; i < (isNoting ? 1 : 10); i++)
                value = shape.applyAsLong(value) & 0xffff;
            note();
        } while (System.nanoTime() < end);
        return value;
    }

    static void work(LongUnaryOperator shape, long nanoseconds) {
        note();
        sink = repeat(shape, nanoseconds);
    }

    static void run(Executor executor, String name, LongUnaryOperator shape, long nanoseconds)
            throws Exception {
        for (boolean notes : new boolean[] {false, true}) {
            FutureTask<?> task = new FutureTask<>(() -> work(shape, notes ? 0 : nanoseconds), null);
            isNoting = notes;
            if (executor != null)
                executor.execute(task);
            else
                new Thread(task, notes ? "noting" : "is." + name).start();
            task.get();
        }
        isNoting = false;
    }

    static native void lingerInHandlers();

    static void disturb(Runnable action, long milliseconds) {
        try {
            for (;; Thread.sleep(milliseconds))
                action.run();
        } catch (InterruptedException ended) {
        }
    }

    public static void main(String[] arguments) throws Exception {
        long nanoseconds = (long) (Double.parseDouble(arguments[0]) * 1e9);
        boolean lingers = arguments[arguments.length - 1].equals("linger");
        Thread disturber = new Thread(lingers ? () -> disturb(Thread::getAllStackTraces, 2) : () -> disturb(System::gc, 30));

        System.loadLibrary("subject");
        if (lingers)
            lingerInHandlers();
        if (arguments.length > 2)
            disturber.start();
        run(null, "plain", Subject::plain, nanoseconds);
        run(null, "hurry", Subject::hurry, nanoseconds);
        run(null, "recursion", Subject::recursion, nanoseconds);
        run(null, "thrown", Subject::thrown, nanoseconds);
        run(null, "faults", Subject::faults, nanoseconds);
        run(null, "library", Subject::library, nanoseconds);
        run(null, "handle", Subject::handle, nanoseconds);
        run(null, "jni", Subject::jni, nanoseconds);
        run(null, "deoptimised", Subject::deoptimised, nanoseconds);
        if (Runtime.version().feature() >= 21) {
            Executor threads = (Executor) Executors.class
                .getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            run(threads, "virtual", Subject::virtual, nanoseconds);
            run(threads, "yielding", Subject::yielding, nanoseconds);
        }
        disturber.interrupt();
        Files.write(Path.of(arguments[1]), stacks);
        // The last samples are read while their code is still there.
        Thread.sleep(250);
    }
}
