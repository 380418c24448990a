package java.util.stream;

/** The iterations that a loop nest has left, as a job. Its arguments are the nest's locals, with the counter first. */
final class BromoNestCall extends BromoCall {
    final BromoNest nest;
    /** What the loop's test compares the counter with, if the nest shows that. */
    long bound;
    /** A launch ends when the counter gets to this. */
    int intStop;
    long longStop;
    /** Null until the call is placed. */
    BromoNest.Variant variant;
    private Argument cursor;

    /** All of its memory is taken here, where a shortage can be kept from the program. */
    BromoNestCall(BromoNest nest) {
        super(null);
        this.nest = nest;
        for (int i = 0; i < nest.types.length(); i++) {
            add();
        }
        cursor = next;
    }

    Argument nextArgument() {
        Argument argument = cursor;
        cursor = argument.next;
        return argument;
    }

    void run() {
        cursor = next;
        nest.run(this);
    }

    long counter() {
        return next.longValue;
    }

    /** How far the counter has to go; 1 if that is not known. */
    long span() {
        if (!nest.showsBound) {
            return 1;
        }
        double span = ((double) bound - nest.offset - counter()) * nest.direction;
        return span > 1L << 40 ? 1L << 40 : (bound - nest.offset - counter()) * nest.direction;
    }

    void stopAfter(long span) {
        longStop = counter() + span * nest.direction;
        intStop = (int) longStop == longStop ? (int) longStop : longStop > 0 ? Integer.MAX_VALUE : Integer.MIN_VALUE;
    }

    /** What is proven of the whole loop holds for each slice of it. If that kernel does not fit, the next is exact. */
    @Override
    BromoJob forCompiler() {
        if (!nest.showsBound || variant.widenedBound == bound) {
            return this;
        }
        variant.widenedBound = bound;
        BromoNestCall whole = new BromoNestCall(nest);
        for (Argument from = next, to = whole.next; from != null; from = from.next, to = to.next) {
            to.intValue = from.intValue;
            to.longValue = from.longValue;
            to.floatValue = from.floatValue;
            to.doubleValue = from.doubleValue;
            to.reference = from.reference;
        }
        whole.bound = bound;
        whole.next.longValue = variant.earliest(this);
        whole.next.intValue = (int) whole.counter();
        whole.stopAfter(whole.span());
        return whole;
    }

    @Override
    void takeResult(Object[] objects) {
        Argument output = next;
        for (int i = 0; i < nest.outputs; i++, output = output.next) {
            if (nest.types.charAt(i) == '[') {
                output.reference = output.object != null ? output.object : objects[(int) output.bits];
                output.object = null;
            }
            output.intValue = (int) output.bits;
            output.longValue = output.bits;
            output.floatValue = Float.intBitsToFloat(output.intValue);
            output.doubleValue = Double.longBitsToDouble(output.bits);
        }
    }
}
