package dev.bromo;

/** A kernel that a {@link Device} has compiled or loaded. An invalid one throws {@link IllegalStateException}. */
public sealed interface DeviceKernel permits JavaKernel, ForeignKernel {
    /** Tells whether its device is open, and no class that it was compiled from has been redefined. */
    boolean isValid();

    /** Gives its latest code, as text if the device has a text form; nothing on {@code jvm}. */
    String code();

    /** Runs it once, and gives what the method returned: null for {@code void}, and for loaded code. */
    Object call(Object... arguments);

    /**
     * Runs it for each item of the range, and waits. Loaded code takes boxed primitives as values, and arrays of
     * primitives and {@link Buffer}s as addresses of copies, which come back afterwards; its groups must be whole.
     */
    void launch(Range range, Object... arguments);
}
