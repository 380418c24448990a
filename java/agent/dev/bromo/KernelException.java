package dev.bromo;

/** A kernel or a compute is not valid, or cannot be compiled. The message names the method and line. */
public final class KernelException extends RuntimeException {
    private static final long serialVersionUID = 1;

    KernelException(String message) {
        super(message);
    }
}
