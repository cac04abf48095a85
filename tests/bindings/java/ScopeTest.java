// SPDX-License-Identifier: GPL-2.0-only OR MIT
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.After;
import org.junit.Test;
import stackpulse.Labels;
import stackpulse.Scope;

public class ScopeTest {
    @After
    public void nothingIsLeft() {
        Published.expect("");
        assertEquals(Map.of(), Labels.current().asMap());
    }

    @Test
    public void anInnerScopeAddsAndWins() {
        try (Scope outer = Labels.of("tenant", "acme").and("step", 1).enter()) {
            try (Scope inner = Labels.of(Map.of("step", 2, "user", "ann")).enter()) {
                Published.expect("step=2 tenant=acme user=ann");
                assertEquals(Map.of("step", "2", "tenant", "acme", "user", "ann"),
                        Labels.current().asMap());
            }
            Published.expect("step=1 tenant=acme");
        }
    }

    @Test
    public void anExceptionClosesIt() {
        assertThrows(ArithmeticException.class, () -> {
            try (Scope scope = Labels.of("a", 1).enter()) {
                throw new ArithmeticException();
            }
        });
    }

    @Test
    public void anyTextIsUtf8() {
        String large = "x".repeat(100_000);
        try (Scope scope = Labels.of("é", "\0😀").and("", "").and("n", null).and("z", large).enter()) {
            Published.expect("= n=null z=" + large + " é=\0😀");
        }
    }

    @Test
    public void aKeyCannotBeNull() {
        assertTrue(assertThrows(NullPointerException.class, () -> Labels.of(null, 1))
                .getMessage().contains("key"));
    }

    @Test
    public void closingTakesInnerScopesAlongAndHappensOnce() {
        Scope outer = Labels.of("a", 1).enter();
        Scope inner = Labels.of("b", 2).enter();
        outer.close();
        Published.expect("");
        try (Scope later = Labels.of("c", 3).enter()) {
            inner.close();
            outer.close();
            Published.expect("c=3");
        }
    }

    @Test
    public void anotherThreadNeitherInheritsNorClosesIt() throws Exception {
        try (Scope scope = Labels.of("a", 1).enter()) {
            FutureTask<String> reading = new FutureTask<>(Published::labels);
            FutureTask<Void> closing = new FutureTask<>(scope::close, null);
            new Thread(reading).start();
            new Thread(closing).start();
            assertEquals("", reading.get());
            assertEquals(IllegalStateException.class,
                    assertThrows(ExecutionException.class, closing::get).getCause().getClass());
            Published.expect("a=1");
        }
    }

    @Test
    public void aThreadMayEndInsideAScope() throws Exception {
        for (int i = 0; i < 200; i++) {
            FutureTask<String> task = new FutureTask<>(() -> {
                Labels.of("left", "open").enter();
                return Published.labels();
            });
            new Thread(task).start();
            assertEquals("left=open", task.get());
        }
    }
}
