package dev.bromo;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** A {@link Buffer} of {@code char} values. */
public final class CharArray extends Buffer {
    CharArray(Accelerator owner, ByteBuffer bytes) {
        super(owner, bytes, bytes.asCharBuffer(), char[].class);
    }

    /** Views the remaining bytes, in their byte order. */
    public static CharArray viewOf(ByteBuffer bytes) {
        return new CharArray(null, bytes);
    }

    /** Reads an element. */
    public char get(int index) {
        return isOnDevice() ? ((char[]) storage)[index] : ((CharBuffer) readable()).get(checked(index));
    }

    /** Writes an element. */
    public void set(int index, char value) {
        if (isOnDevice()) {
            ((char[]) storage)[index] = value;
        } else {
            ((CharBuffer) writable()).put(checked(index), value);
        }
    }

    /** Copies all of {@code source} to the elements from {@code first} on. */
    public void copyFrom(char[] source, int first) {
        ((CharBuffer) writable()).put(first, source);
    }

    /** Fills {@code target} from the elements from {@code first} on. */
    public void copyTo(char[] target, int first) {
        ((CharBuffer) readable()).get(first, target);
    }

    /** Gives a copy of all the elements. */
    public char[] toArray() {
        char[] copy = new char[length()];
        copyTo(copy, 0);
        return copy;
    }
}
