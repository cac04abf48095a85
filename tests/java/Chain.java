// SPDX-License-Identifier: GPL-2.0-only OR MIT

/** Usage: Chain FRAMES WARM TIMED. Works under that many frames, and prints how long the second part took. */
public class Chain {
    static int warm, timed;
    static long sink;

    static long accept(int frames) {
        return frames > 0 ? route(frames - 1) + 1 : measure();
    }

    static long route(int frames) {
        return frames > 0 ? handle(frames - 1) + 1 : measure();
    }

    static long handle(int frames) {
        return frames > 0 ? render(frames - 1) + 1 : measure();
    }

    static long render(int frames) {
        return frames > 0 ? accept(frames - 1) + 1 : measure();
    }

    static void work(int rounds) {
        for (int round = 0; round < rounds; round++)
            for (int i = 0; i < 100_000; i++)
                sink = (sink * 31 + i) % 1009;
    }

    static long measure() {
        work(warm);
        long start = System.nanoTime();
        work(timed);
        return timed > 0 ? System.nanoTime() - start : 0;
    }

    public static void main(String[] arguments) {
        int frames = Integer.parseInt(arguments[0]);

        // Until all are compiled.
        for (int i = 0; i < 20_000; i++) {
            warm = i % 1000 == 0 ? 1 : 0;
            accept(frames);
        }
        warm = Integer.parseInt(arguments[1]);
        timed = Integer.parseInt(arguments[2]);
        System.out.println(accept(frames));
    }
}
