import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.stream.IntStream;

/** A stream whose items use a part of the foreign memory API that does not compile. It needs JDK 22. */
public final class Segments {
    public static void main(String[] args) {
        MemorySegment segment = Arena.ofAuto().allocate(8000, 8);
        IntStream.range(0, 1000).parallel().forEach(i -> segment.setAtIndex(ValueLayout.ADDRESS, i, segment));
    }
}
