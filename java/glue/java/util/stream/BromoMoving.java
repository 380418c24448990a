package java.util.stream;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A stream that starts on the JVM, and may move to a device part-way. Each leaf runs its elements in chunks, straight
 * into its sink. Between chunks it asks whether a kernel is ready, and if so makes jobs of what it has left. A stream
 * whose values would not fit the heap at once goes this way too.
 */
final class BromoMoving extends BromoLeaves {
    private static final long CHUNK_NANOS = 1_000_000;

    private final BromoLaunch launch;
    private final BromoEnd end;
    private final BromoSource source;
    private final long size;
    private final long startTime = System.nanoTime();
    private final AtomicLong doneOnJvm = new AtomicLong();
    private final AtomicBoolean asksForKernel = new AtomicBoolean();
    /** It does not ask until this long after its start. */
    private volatile long leadNanos;
    private volatile boolean hasMoved;
    private volatile boolean stays;
    /** When a device last had any of the stream, counted from its start. */
    private volatile long deviceUntil;
    /** The later is at least twice as far from the start as the earlier. */
    private volatile Mark earlier = new Mark(0, 0);
    private volatile Mark later = earlier;
    private volatile Mark firstMove;

    /** How many elements the JVM had done by some time after the start. */
    private record Mark(long done, long nanos) {}

    /** It stays on the JVM for at least {@code leadNanos}. */
    BromoMoving(BromoLaunch launch, BromoEnd end, BromoSource source, long size, long leadNanos) {
        super(end.pipeline, size);
        this.launch = launch;
        this.end = end;
        this.source = source;
        this.size = size;
        this.leadNanos = leadNanos;
    }

    /** Makes it run wholly on the JVM. */
    BromoMoving stay() {
        stays = true;
        return this;
    }

    /** Whether the JVM and a device have each run some. */
    boolean isMixed() {
        return hasMoved && doneOnJvm.get() > 0;
    }

    /** For a mixed stream that has ended. */
    void noteParts(boolean ofDeviceToo) {
        BromoNative.notePart(launch.site(), BromoLayout.PLACE_JVM, size, firstMove.done, firstMove.nanos);
        if (ofDeviceToo && !stays && doneOnJvm.get() < Math.min(firstMove.done + size / 8, size - size / 4)) {
            BromoNative.notePart(launch.site(), launch.place(), size, size - doneOnJvm.get(),
                    System.nanoTime() - startTime - firstMove.nanos);
        }
    }

    private boolean mayMove(long now) {
        long nanos = now - startTime;
        if (stays || nanos < leadNanos) {
            return false;
        }
        if (nanos > 2 * later.nanos) {
            earlier = later;
            later = new Mark(doneOnJvm.get(), nanos);
        }
        Mark since = earlier;
        long done = doneOnJvm.get();
        int move = BromoNative.poll(launch.site(), launch.place(), launch.size(), done, nanos,
                deviceUntil > since.nanos ? 0 : done - since.done, nanos - since.nanos);
        if (move == BromoLayout.MOVE_COMPILE && asksForKernel.compareAndSet(false, true)) {
            launch.compile(end.job(source, end.jobSize(size, 0, 1), launch.site(), launch.place()));
        }
        if (move == BromoLayout.MOVE_NEVER) {
            stays = true;
        }
        return move == BromoLayout.MOVE_NOW;
    }

    /** Gives how many elements from {@code from} on it has done, which is 0 if the device took none. */
    private int move(long from, int elements, Sink<Object> sink) {
        if (firstMove == null) {
            firstMove = new Mark(doneOnJvm.get(), System.nanoTime() - startTime);
        }
        deviceUntil = Long.MAX_VALUE;
        BromoJob job = end.job(source.skip(from), elements, launch.site(), launch.place());
        int outcome = launch.execute(job, BromoLayout.JOB_SHARES_POOL) & BromoLayout.RESULT_OUTCOME;
        BromoWorkerGroup.endLaunch();
        deviceUntil = System.nanoTime() - startTime;
        if (outcome == BromoLayout.OUTCOME_DECLINED) {
            stays = true;
        }
        if (outcome != BromoLayout.OUTCOME_RAN) {
            leadNanos = deviceUntil + deviceUntil / 4;
            return 0;
        }
        hasMoved = true;
        job.deliver(0, job.count, BromoStages.wrap(end.tail, sink));
        return elements;
    }

    @Override
    void leaf(long from, long limit, Sink<Object> sink) {
        Sink<Object> wrapped = BromoStages.wrap(end.all, sink);
        boolean searches = end.stopsEarly();
        int chunk = 1;
        int moved = 0;
        for (long at = from; at < limit && !(searches && sink.cancellationRequested());) {
            long start = System.nanoTime();
            moved = mayMove(start) ? move(at, end.jobSize(limit - at, moved, BromoPool.threads()), sink) : 0;
            at += moved;
            if (moved == 0) {
                int elements = (int) Math.min(chunk, limit - at);
                source.skip(at).pushFirst(elements, wrapped, searches ? sink : null);
                at += elements;
                doneOnJvm.addAndGet(elements);
                boolean wasShort = stays || System.nanoTime() - start < CHUNK_NANOS;
                chunk = wasShort ? (int) Math.min(2L * chunk, BromoEnd.LARGEST_JOB) : chunk - chunk / 4;
            }
        }
    }
}
