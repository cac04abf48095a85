// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;

/** The jar's C library. A program runs on without it, and only lacks labels in its profiles. */
final class Native {
    static final boolean IS_LOADED = load();
    static final boolean FOLLOWS_VIRTUAL_THREADS = IS_LOADED && follow();

    private Native() {
    }

    private static native boolean followVirtualThreads();

    /** Whether the calling virtual thread was seen as it mounted. */
    static native boolean isFollowed();

    /** Returns the address of a new stack of labels for the calling thread, or 0. */
    static native long ofVirtualThread(Thread current);

    /** Returns the address of the calling thread's stack of labels, which it empties, or 0. */
    static native long ofPlatformThread();

    /** Returns false if memory ran out. */
    static native boolean push(long layers, byte[] packed, int size);

    static native void pop(long layers);

    private static boolean load() {
        String name = "linux-" + System.getProperty("os.arch") + "/libstackpulse-java.so";
        String folder = System.getProperty("stackpulse.tmpdir", System.getProperty("java.io.tmpdir"));
        try (InputStream library = Native.class.getResourceAsStream(name)) {
            if (library == null || !"Linux".equals(System.getProperty("os.name"))) {
                warn("the jar has no library for this system; build it on Linux, for this processor");
                return false;
            }
            loadCopy(library, Path.of(folder).toAbsolutePath());
            return true;
        } catch (IllegalCallerException e) {
            warn(e.getMessage() + "; allow it with --enable-native-access");
        } catch (IOException | UnsatisfiedLinkError | SecurityException e) {
            warn("its library cannot be loaded from " + folder + " (" + e + "); set"
                    + " -Dstackpulse.tmpdir to a folder where files can be written and executed");
        }
        return false;
    }

    /** The file stays until the JVM exits, because only root can open a deleted one. */
    private static void loadCopy(InputStream library, Path folder) throws IOException {
        Path own = Files.createTempDirectory(folder, "stackpulse-");
        Path file = own.resolve("libstackpulse-java.so");
        boolean isKept = false;
        try {
            Files.copy(library, file);
            System.load(file.toString());
            isKept = deleteAtExit(file);
        } finally {
            if (!isKept) {
                delete(file);
            }
        }
    }

    /** Returns false if the JVM is already exiting. */
    private static boolean deleteAtExit(Path file) {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(file), "stackpulse"));
            return true;
        } catch (IllegalStateException e) {
            return false;
        }
    }

    private static void delete(Path file) {
        file.toFile().delete();
        file.getParent().toFile().delete();
    }

    private static boolean follow() {
        if (Runtime.version().feature() < 21) {
            return false;
        }
        boolean follows = followVirtualThreads();
        if (!follows) {
            log("virtual threads will have no labels: this JVM does not report their mounts");
        }
        return follows;
    }

    private static void warn(String reason) {
        log("profiles will have no labels: " + reason);
    }

    private static void log(String message) {
        System.getLogger("stackpulse").log(Level.WARNING, "stackpulse: " + message);
    }
}
