package java.util.stream;

import jdk.internal.vm.annotation.DontInline;

/**
 * The hooks of a loop nest, as {@code src/classfile/nest_hooks.h} describes them. It is public only so that any
 * class can reach it. Only the flags are inlined, since the rest would use up what HotSpot allows for the loop's own
 * calls.
 */
public final class BromoBridgeNest {
    /** By id: whether the nest's calls are to be placed, and whether one that is under way should be. */
    static final byte[] ARMED = new byte[BromoLayout.MOST_NESTS];
    static final byte[] OFFERED = new byte[BromoLayout.MOST_NESTS];
    /** Reading this makes compiled code look at the flags again. */
    private static volatile byte[] freshOffers = OFFERED;

    private BromoBridgeNest() {}

    public static int armed(int id) {
        return ARMED[id];
    }

    public static int offered(int id) {
        return OFFERED[id];
    }

    public static int offeredNow(int id) {
        return freshOffers[id];
    }

    /** Null if the loop is to go on at once. */
    @DontInline
    public static Object enter(int id) {
        return BromoNest.enter(id);
    }

    /** Sets the call's next argument, as do the next four. */
    @DontInline
    public static Object pass(Object call, Object value) {
        ((BromoNestCall) call).nextArgument().reference = value;
        return call;
    }

    @DontInline
    public static Object pass(Object call, int value) {
        BromoCall.Argument argument = ((BromoNestCall) call).nextArgument();
        argument.intValue = value;
        argument.longValue = value;
        return call;
    }

    @DontInline
    public static Object pass(Object call, long value) {
        ((BromoNestCall) call).nextArgument().longValue = value;
        return call;
    }

    @DontInline
    public static Object pass(Object call, float value) {
        ((BromoNestCall) call).nextArgument().floatValue = value;
        return call;
    }

    @DontInline
    public static Object pass(Object call, double value) {
        ((BromoNestCall) call).nextArgument().doubleValue = value;
        return call;
    }

    @DontInline
    public static Object bound(Object call, long value) {
        ((BromoNestCall) call).bound = value;
        return call;
    }

    /** Runs any number of the loop's iterations. */
    @DontInline
    public static Object run(Object call) {
        ((BromoNestCall) call).run();
        return call;
    }

    /** What the call's next argument now is, as do the next four. */
    @DontInline
    public static int resultI(Object call) {
        return ((BromoNestCall) call).nextArgument().intValue;
    }

    @DontInline
    public static long resultJ(Object call) {
        return ((BromoNestCall) call).nextArgument().longValue;
    }

    @DontInline
    public static float resultF(Object call) {
        return ((BromoNestCall) call).nextArgument().floatValue;
    }

    @DontInline
    public static double resultD(Object call) {
        return ((BromoNestCall) call).nextArgument().doubleValue;
    }

    @DontInline
    public static Object resultL(Object call) {
        return ((BromoNestCall) call).nextArgument().reference;
    }

    /** The loop's test has ended it. */
    @DontInline
    public static void leave(int id) {
        BromoNest.leave(id);
    }
}
