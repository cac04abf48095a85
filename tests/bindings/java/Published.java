// SPDX-License-Identifier: GPL-2.0-only OR MIT
import static org.junit.Assert.assertEquals;

import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;

/** The labels that a profiler would find on the calling thread now. */
final class Published {
    static {
        System.loadLibrary("witness");
    }

    private Published() {
    }

    private static native byte[] read();

    /** Returns them as KEY=VALUE, sorted, with spaces between them. */
    static String labels() {
        return new String(read(), StandardCharsets.UTF_8).lines().sorted()
                .collect(Collectors.joining(" "));
    }

    static void expect(String labels) {
        assertEquals(labels, labels());
    }
}
