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
    private final long leadNanos;
    private final long startTime = System.nanoTime();
    private final AtomicLong doneOnJvm = new AtomicLong();
    private final AtomicBoolean hasCompiled = new AtomicBoolean();
    private final AtomicBoolean hasNotedTime = new AtomicBoolean();
    private volatile boolean hasMoved;
    private volatile boolean stays;
    private volatile Progress progress = new Progress(0, 0, 0, 0);

    /** How many elements the JVM had done at two times, the later at least twice the earlier. */
    private record Progress(long earlierDone, long earlierNanos, long done, long nanos) {}

    /** It stays on the JVM for at least {@code leadNanos}. */
    BromoMoving(BromoLaunch launch, BromoEnd end, BromoSource source, long size, long leadNanos) {
        super(end.pipeline, size);
        this.launch = launch;
        this.end = end;
        this.source = source;
        this.size = size;
        this.leadNanos = leadNanos;
    }

    /** Whether the JVM and a device have each run some. */
    boolean isMixed() {
        return hasMoved && doneOnJvm.get() > 0;
    }

    private boolean mayMove(long now) {
        if (stays || launch.hasFallenBehind() || now - startTime < leadNanos) {
            return false;
        }
        Progress last = progress;
        if (now - startTime > 2 * last.nanos) {
            progress = new Progress(last.done, last.nanos, doneOnJvm.get(), now - startTime);
        }
        int move = BromoNative.poll(launch.site(), launch.place(), size, doneOnJvm.get(), now - startTime);
        if (move == BromoLayout.MOVE_COMPILE && hasCompiled.compareAndSet(false, true)) {
            end.job(source, end.jobSize(size, 0, 1), launch.place())
                    .execute(launch.site(), launch.place(), null, BromoLayout.JOB_COMPILE_ONLY);
        }
        if (move == BromoLayout.MOVE_NEVER) {
            stays = true;
        }
        return move == BromoLayout.MOVE_NOW;
    }

    /** Gives how many elements from {@code from} on it has done, which is 0 if the device took none. */
    private int move(long from, int elements, Sink<Object> sink) {
        // The device is to keep up with the JVM's recent pace, and not with its cold start.
        Progress since = progress;
        long done = doneOnJvm.get() - since.earlierDone;
        if (done > 0 && hasNotedTime.compareAndSet(false, true)) {
            BromoNative.notePart(launch.site(), size, done, System.nanoTime() - startTime - since.earlierNanos);
        }
        BromoJob job = end.job(source.skip(from), elements, launch.place());
        int outcome = launch.execute(job, BromoLayout.JOB_SHARES_POOL) & BromoLayout.RESULT_OUTCOME;
        BromoWorkerGroup.endLaunch();
        if (outcome == BromoLayout.OUTCOME_DECLINED) {
            stays = true;
        }
        if (outcome != BromoLayout.OUTCOME_RAN) {
            return 0;
        }
        hasMoved = true;
        job.deliver(0, job.count, sink);
        return elements;
    }

    @Override
    void leaf(long from, long limit, Sink<Object> sink) {
        Sink<Object> wrapped = BromoStages.wrap(end.stages, sink);
        boolean searches = end.kind == BromoEnd.Kind.SEARCH;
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
