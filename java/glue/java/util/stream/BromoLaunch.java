package java.util.stream;

import java.lang.ref.Reference;

/** One piece of a program's parallel work: chooses where it runs, runs its jobs there, and tells how long it took. */
abstract class BromoLaunch {
    /** Null unless arrays may stay on a device after a job. */
    BromoStore store;
    final BromoSite site;

    private final long size;
    private int place;
    // The leaves of a moving stream may set these two at once, but only ever to one value.
    private int ranOn = BromoLayout.PLACE_JVM;
    private boolean isUntimed;
    private boolean hasTried;
    private long startTime;
    private long nanos = -1;

    /** The size is negative if it is not known. */
    BromoLaunch(BromoSite site, long size) {
        this.site = site;
        this.size = size;
    }

    /** Whether it can start on the JVM, and move part-way. */
    abstract boolean canMove();

    /** Runs it on {@link #place}, after that long on the JVM. False if nothing has run. */
    abstract boolean evaluate(long leadNanos);

    /** A job's kernel cannot run, because of this stage of the job or of its end. */
    void noteObstacle(BromoJob job, int stage) {}

    final long site() {
        return site.address();
    }

    final long size() {
        return size;
    }

    final int place() {
        return place;
    }

    final boolean decline(String why) {
        site.decline(why);
        return false;
    }

    final void restartClock() {
        startTime = System.nanoTime();
    }

    /** Its time will say nothing about the next launch. */
    final void leaveUntimed() {
        isUntimed = true;
    }

    final boolean isTimed() {
        return !isUntimed;
    }

    /** False if nothing has run, and the JDK is to do the work. */
    final boolean tryDevices() {
        // A device that turns out to need a kernel first is not chosen again.
        for (int tried = BromoLayout.PLACE_JVM; true; tried = place) {
            long choice = BromoNative.choose(site(), size, canMove(), tried != BromoLayout.PLACE_JVM,
                    store != null ? store.residency : 0);
            place = (int) (choice % BromoLayout.PLACE_COUNT);
            restartClock();
            long leadNanos = choice / BromoLayout.PLACE_COUNT;
            if (place == BromoLayout.PLACE_JVM || place == tried && leadNanos == 0) {
                return false;
            }
            hasTried = true;
            if (evaluate(leadNanos)) {
                return true;
            }
            if (tried != BromoLayout.PLACE_JVM) {
                restartClock();
                return false;
            }
        }
    }

    /** For when the work has ended without an exception. */
    final Object finish(Object value) {
        nanos = size < 0 || isUntimed ? -1 : System.nanoTime() - startTime;
        return value;
    }

    final void count() {
        if (hasTried) {
            BromoWorkerGroup.endLaunch();
        }
        BromoNative.noteRun(site(), ranOn, size, nanos);
        Reference.reachabilityFence(site);
    }

    /** Gives a result as {@link BromoJob#execute} does. */
    final int execute(BromoJob job, int flags) {
        int found;
        BromoPool.beginLaunch();
        try {
            found = job.execute(site(), place, size, store, flags);
        } finally {
            BromoPool.endLaunch();
        }
        if ((found & BromoLayout.RESULT_ON_DEVICE) != 0) {
            ranOn = place;
            site.forgetDecline();
        }
        if ((found & BromoLayout.RESULT_UNTIMED) != 0) {
            isUntimed = true;
        }
        if (found >> BromoLayout.RESULT_STAGE_SHIFT != 0) {
            noteObstacle(job, found >> BromoLayout.RESULT_STAGE_SHIFT);
        }
        return found;
    }

    /** Asks for a kernel for the job, and says whether there is one now. */
    final boolean compile(BromoJob job) {
        return (execute(job, BromoLayout.JOB_COMPILE_ONLY) & BromoLayout.RESULT_HAS_KERNEL) != 0;
    }
}
