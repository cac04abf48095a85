// SPDX-License-Identifier: GPL-2.0-only OR MIT
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Usage: Churn SECONDS
 *
 * <p>Loads, runs and unloads classes that differ only in their names, so that each takes the place
 * of one before it. The thread is named after the class that it runs.
 */
public class Churn extends ClassLoader {
    public static class Passing0000 implements LongUnaryOperator {
        static long step(long value) {
            for (int i = 0; i < 50; i++)
                value = (value * 31 + i) % 1009;
            return value;
        }

        public long applyAsLong(long end) {
            long value = 1;
            while (System.nanoTime() < end)
                value = step(value);
            return value;
        }
    }

    static String nameOf(int number) {
        return String.format("Passing%04d", number);
    }

    static byte[] bytesOf(String name) throws Exception {
        String template = new String(
            Churn.class.getResourceAsStream("Churn$Passing0000.class").readAllBytes(),
            StandardCharsets.ISO_8859_1);

        return template.replace("Passing0000", name).getBytes(StandardCharsets.ISO_8859_1);
    }

    Class<?> define(byte[] bytes) {
        return defineClass(null, bytes, 0, bytes.length);
    }

    // A few rounds last long enough for the class to be known.
    static void run(Class<?> loaded, String name, int round) throws Exception {
        Thread.currentThread().setName(name);
        ((LongUnaryOperator) loaded.getConstructor().newInstance())
            .applyAsLong(System.nanoTime() + (round % 20 == 0 ? 300_000_000 : 8_000_000));
    }

    static Void churn(double seconds) throws Exception {
        long end = System.nanoTime() + (long) (seconds * 1e9);

        for (int i = 1; i < 10_000 && System.nanoTime() < end; i++) {
            run(new Churn().define(bytesOf(nameOf(i))), nameOf(i), i);
            System.gc();
        }
        return null;
    }

    public static void main(String[] arguments) {
        new Thread(new java.util.concurrent.FutureTask<>(() -> churn(Double.parseDouble(arguments[0]))))
            .start();
    }
}
