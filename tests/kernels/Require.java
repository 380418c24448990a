import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;

final class Require {
    private Require() {}

    static void same(Object expected, Object found) {
        if (!Objects.deepEquals(expected, found)) {
            throw new AssertionError("expected, and found: " + Arrays.deepToString(new Object[] {expected, found}));
        }
    }

    static void matches(String pattern, String text) {
        if (!Pattern.compile(pattern, Pattern.DOTALL).matcher(text).find()) {
            throw new AssertionError("no " + pattern + " in: " + text);
        }
    }

    static void thrown(Class<? extends Throwable> type, String pattern, Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            if (!type.isInstance(e)) {
                throw e;
            }
            matches(pattern, String.valueOf(e.getMessage()));
            return;
        }
        throw new AssertionError("no " + type.getSimpleName() + " about " + pattern);
    }
}
