package java.util.stream;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.vm.annotation.Hidden;

/**
 * A launch that is several jobs in turn, over a range of one array. On a GPU its arrays stay there between the jobs.
 * The first job must change nothing that the program can see. Once it has run, the JVM runs any job that no device
 * does.
 */
abstract class BromoSteps extends BromoLaunch {
    /** The array that this thread has just given to the JDK's own method, which comes to the hook again. */
    private static final ThreadLocal<Object> DECLINED = new ThreadLocal<>();

    final Object array;
    final int from;
    final int length;

    private final List<Object> temporaries = new ArrayList<>();
    private boolean hasBegun;

    BromoSteps(BromoSite site, Object array, int from, int end) {
        super(site, end - from);
        this.array = array;
        this.from = from;
        length = end - from;
    }

    /** False if the first job did not run. */
    abstract boolean runSteps();

    abstract void runByJdk();

    /** No device has any of its arrays now. */
    void noteEnd() {}

    /** Whether the hook is to leave this array to the method's body. */
    static boolean isLeftAlone(Object array) {
        return DECLINED.get() == array || Thread.currentThread() instanceof BromoCompiler;
    }

    /** False if it has not run. */
    @Hidden
    final boolean run() {
        if (site() == 0) {
            return false;
        }
        try {
            if (!tryDevices()) {
                Object outer = DECLINED.get();
                DECLINED.set(array);
                try {
                    runByJdk();
                } finally {
                    DECLINED.set(outer);
                }
            }
            finish(null);
            return true;
        } finally {
            count();
        }
    }

    @Override
    final boolean canMove() {
        return false;
    }

    final boolean isOnGpu() {
        return place() != BromoLayout.PLACE_CPU;
    }

    @Override
    final boolean evaluate(long leadNanos) {
        store = isOnGpu() ? new BromoStore(true) : null;
        try {
            return runSteps();
        } finally {
            if (store != null) {
                for (Object temporary : temporaries) {
                    store.discard(temporary);
                }
                store.yieldToJvm();
                store = null;
            }
            noteEnd();
        }
    }

    /** Its contents need not come home. */
    final <T> T temporary(T made) {
        temporaries.add(made);
        return made;
    }

    final Object temporaryLike(Object model, int elements) {
        return temporary(Array.newInstance(model.getClass().getComponentType(), elements));
    }

    /** False if it is the first, and did not run. */
    final boolean step(BromoJob job) {
        int flags = BromoLayout.JOB_STEP | (hasBegun ? BromoLayout.JOB_COUNTED : 0);
        boolean ran = (execute(job, flags) & BromoLayout.RESULT_OUTCOME) == BromoLayout.OUTCOME_RAN;
        hasBegun |= ran;
        if (hasBegun && (!ran || job.left != null)) {
            if (store != null) {
                store.yieldToJvm();
            }
            leaveUntimed();
            BromoPool.runItems(job, job.first, job.count, ran);
        }
        return hasBegun;
    }
}
