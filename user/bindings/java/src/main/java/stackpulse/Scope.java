// SPDX-License-Identifier: GPL-2.0-only OR MIT
package stackpulse;

/** The time for which a thread has some labels. {@link Labels#enter} opens one. */
public final class Scope implements AutoCloseable {
    final Labels labels;
    final Scope outer;
    boolean isOpen = true;
    private final ThreadLabels owner;

    Scope(ThreadLabels owner, Labels labels, Scope outer) {
        this.owner = owner;
        this.labels = labels;
        this.outer = outer;
    }

    /**
     * Gives the thread the labels that it had before. This also closes the scopes that were opened
     * inside this one, and does nothing the second time.
     *
     * @throws IllegalStateException if another thread opened the scope
     */
    @Override
    public void close() {
        owner.close(this);
    }
}
