package java.util.stream;

/**
 * The hooks of a loop nest, as {@code src/classfile/nest_hooks.h} describes them. It is public only so that any class can
 * reach it.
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
    public static Object enter(int id) {
        return BromoNest.enter(id);
    }

    /** Sets the call's next argument, as do the next four. */
    public static Object pass(Object call, Object value) {
        ((BromoNestCall) call).nextArgument().reference = value;
        return call;
    }

    public static Object pass(Object call, int value) {
        BromoCall.Argument argument = ((BromoNestCall) call).nextArgument();
        argument.intValue = value;
        argument.longValue = value;
        return call;
    }

    public static Object pass(Object call, long value) {
        ((BromoNestCall) call).nextArgument().longValue = value;
        return call;
    }

    public static Object pass(Object call, float value) {
        ((BromoNestCall) call).nextArgument().floatValue = value;
        return call;
    }

    public static Object pass(Object call, double value) {
        ((BromoNestCall) call).nextArgument().doubleValue = value;
        return call;
    }

    public static Object bound(Object call, long value) {
        ((BromoNestCall) call).bound = value;
        return call;
    }

    /** Runs any number of the loop's iterations. */
    public static Object run(Object call) {
        ((BromoNestCall) call).run();
        return call;
    }

    /** What the call's next argument now is, as do the next four. */
    public static int resultI(Object call) {
        return ((BromoNestCall) call).nextArgument().intValue;
    }

    public static long resultJ(Object call) {
        return ((BromoNestCall) call).nextArgument().longValue;
    }

    public static float resultF(Object call) {
        return ((BromoNestCall) call).nextArgument().floatValue;
    }

    public static double resultD(Object call) {
        return ((BromoNestCall) call).nextArgument().doubleValue;
    }

    public static Object resultL(Object call) {
        return ((BromoNestCall) call).nextArgument().reference;
    }

    /** The loop's test has ended it. */
    public static void leave(int id) {
        BromoNest.leave(id);
    }
}
