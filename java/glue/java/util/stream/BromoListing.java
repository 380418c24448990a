package java.util.stream;

import java.lang.ref.WeakReference;
import java.util.Spliterator;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;

/**
 * Lists what a spliterator gives. A collection that has not changed gets the very array that it got before, by which
 * the C side knows its objects again (src/memory/tracking/walks.h). Nothing writes to an array once it is listed.
 */
final class BromoListing implements Consumer<Object> {
    private static final int SLOTS = 31;
    /** By length. */
    private static final AtomicReferenceArray<WeakReference<Object[]>> RECENT = new AtomicReferenceArray<>(SLOTS);

    private Object[] found;
    /** While this is set, {@link #found} is an earlier listing that has matched so far. */
    private boolean isEarlier;
    private int count;

    /** It keeps only the first {@code length} elements. */
    BromoListing(int length) {
        WeakReference<Object[]> recent = RECENT.get(length % SLOTS);
        found = recent != null ? recent.get() : null;
        isEarlier = found != null && found.length == length;
        found = isEarlier ? found : new Object[length];
    }

    /** Null if it gives more or fewer elements than it says. */
    static Object[] of(Spliterator<?> elements) {
        BromoListing listing = new BromoListing((int) elements.estimateSize());
        elements.forEachRemaining(listing);
        if (listing.count != listing.found.length) {
            return null;
        }
        if (!listing.isEarlier) {
            RECENT.set(listing.count % SLOTS, new WeakReference<>(listing.found));
        }
        return listing.found;
    }

    @Override
    public void accept(Object element) {
        int index = count++;
        if (index >= found.length || found[index] == element) {
            return;
        }
        if (isEarlier) {
            found = found.clone();
            isEarlier = false;
        }
        found[index] = element;
    }
}
