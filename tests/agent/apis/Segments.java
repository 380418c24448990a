import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.stream.IntStream;

/** A stream whose items use the foreign memory API, which needs JDK 22. */
public final class Segments {
    public static void main(String[] args) {
        MemorySegment segment = Arena.ofAuto().allocate(4000, 4);
        IntStream.range(0, 1000).parallel().forEach(i -> segment.setAtIndex(ValueLayout.JAVA_INT, i, i));
    }
}
