// SPDX-License-Identifier: GPL-2.0-only OR MIT
package shop;

import java.nio.file.Files;
import java.nio.file.Path;

/** Usage: shop.Shop SECONDS. Two threads contend for a monitor, and a third has the heap collected. */
public class Shop {
    static final Object till = new Object();
    static volatile boolean isOpen = true;
    static volatile Object sink;

    static long total(long value) {
        for (int i = 0; i < 3_000_000; i++)
            value = (value * 31 + i) % 1009;
        return value;
    }

    static void pay() {
        synchronized (till) {
            sink = till;
        }
    }

    static void nap() {
        try {
            Thread.sleep(2);
        } catch (InterruptedException ended) {
        }
    }

    static void count() {
        synchronized (till) {
            sink = total(1);
        }
    }

    static void start(String name, Runnable work) {
        new Thread(() -> {
            for (; isOpen; nap())
                work.run();
        }, name).start();
    }

    public static void main(String[] arguments) throws Exception {
        Files.writeString(Path.of("map-path"), "/tmp/perf-" + ProcessHandle.current().pid() + ".map");
        start("holder", Shop::count);
        start("payer", Shop::pay);
        Thread.sleep(200);
        System.out.println("ready");
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        for (; System.nanoTime() < end; Thread.sleep(100))
            System.gc();
        isOpen = false;
    }
}
