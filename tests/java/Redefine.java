// SPDX-License-Identifier: GPL-2.0-only OR MIT
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.Random;

/**
 * Usage: java -javaagent:redefine.jar Redefine SECONDS
 *
 * <p>Redefines like classes in a random order, so that the methods of each take the place of
 * another's. The thread is named after the class that it runs.
 */
public class Redefine {
    private static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static Void redefine(double seconds) throws Exception {
        Class<?>[] classes = new Class<?>[5];
        Churn loader = new Churn();
        Random random = new Random(1);
        long end = System.nanoTime() + (long) (seconds * 1e9);

        for (int i = 0; i < classes.length; i++)
            classes[i] = loader.define(Churn.bytesOf(Churn.nameOf(i)));
        for (int round = 1; System.nanoTime() < end; round++) {
            int i = random.nextInt(classes.length);
            String name = Churn.nameOf(i);

            instrumentation.redefineClasses(new ClassDefinition(classes[i], Churn.bytesOf(name)));
            System.gc();
            Churn.run(classes[i], name, round);
        }
        return null;
    }

    public static void main(String[] arguments) {
        new Thread(new java.util.concurrent.FutureTask<>(() -> redefine(Double.parseDouble(arguments[0]))))
            .start();
    }
}
