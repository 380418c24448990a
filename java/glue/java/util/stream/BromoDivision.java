package java.util.stream;

/**
 * The parts of a stream that have been found not to compile. The JVM runs the stages from {@code first} to
 * {@code last}, which count from 1, and a device may run those around them.
 *
 * @param first 0 if every stage may compile
 * @param endFailures how many ways of compiling the stream's end have failed
 */
record BromoDivision(int first, int last, int endFailures) {
    static final BromoDivision NONE = new BromoDivision(0, 0, 0);
    private static final int MOST_WAYS = 2;

    /** With an obstacle in this stage, or in the end. It is this one if that is no news. */
    BromoDivision with(int stage) {
        if (stage == BromoLayout.STAGE_OF_END) {
            return endFailures < MOST_WAYS ? new BromoDivision(first, last, endFailures + 1) : this;
        }
        boolean isKnown = first > 0 && stage >= first && stage <= last;
        return isKnown ? this
                : new BromoDivision(first > 0 ? Math.min(first, stage) : stage, Math.max(last, stage), endFailures);
    }
}
