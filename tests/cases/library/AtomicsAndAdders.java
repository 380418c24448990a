// Atomics, atomic arrays and adders that all items share.
// offload: required
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

public class AtomicsAndAdders {
    static void each(IntConsumer body) {
        IntStream.range(0, 1003).parallel().forEach(body);
    }

    public static void main(String[] args) {
        AtomicInteger next = new AtomicInteger();
        int[] slots = new int[1003];
        each(i -> slots[next.getAndIncrement()] = i);
        Check.exact("tickets", IntStream.of(slots).sorted().toArray());
        AtomicLong largest = new AtomicLong();
        each(i -> largest.accumulateAndGet(i * 7919L % 1009, Math::max));
        each(i -> largest.updateAndGet(x -> x + i));
        Check.exact("largest", largest);
        AtomicBoolean found = new AtomicBoolean();
        each(i -> {
            if (i % 100 == 99 && found.compareAndSet(false, true)) {
                next.decrementAndGet();
            }
        });
        Check.exact("once", found + " " + next);
        each(i -> found.set(false));
        Check.exact("cleared", found);
        AtomicIntegerArray counts = new AtomicIntegerArray(16);
        AtomicLongArray maxima = new AtomicLongArray(16);
        each(i -> {
            counts.incrementAndGet(i * i % counts.length());
            maxima.accumulateAndGet(i % 16, i, Math::max);
        });
        Check.exact("arrays", counts + " " + maxima);
        LongAdder total = new LongAdder();
        DoubleAdder halves = new DoubleAdder();
        LongAdder[] bins = {new LongAdder(), new LongAdder(), new LongAdder()};
        each(i -> {
            total.add(i);
            halves.add(i * 0.5);
            bins[i % 3].increment();
        });
        Check.exact("adders", total + " " + halves + " " + bins[0] + " " + bins[2]);
        each(i -> {
            AtomicInteger own = new AtomicInteger(i);
            IntStream.range(0, i % 9).forEach(own::addAndGet);
            slots[i] = own.get();
        });
        Check.exact("own", slots);
    }
}
