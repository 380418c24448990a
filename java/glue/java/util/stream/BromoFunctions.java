package java.util.stream;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;

/** Tells apart the calls of one loop by the code that they would run: the classes of their objects. */
final class BromoFunctions extends ClassValue<long[]> {
    private static final BromoFunctions LINKS = new BromoFunctions();
    private static final int MOST_STAGES = 12;

    private BromoFunctions() {}

    /** For a sink or a stage of a stream: the offsets of the fields that lead to its function and to the next sink. */
    @Override
    protected long[] computeValue(Class<?> type) {
        long[] offsets = {};
        for (Class<?> each = type; each != null && isOfStreams(each); each = each.getSuperclass()) {
            for (Field field : BromoClasses.declaredFields(each)) {
                String name = field.getName();
                boolean leadsOn = name.equals("downstream") || name.equals("consumer") || name.startsWith("val$")
                        || name.startsWith("this$") && Sink.class.isAssignableFrom(type);
                if (leadsOn && !field.getType().isPrimitive() && !Modifier.isStatic(field.getModifiers())) {
                    offsets = Arrays.copyOf(offsets, offsets.length + 1);
                    offsets[offsets.length - 1] = BromoClasses.offsetOf(field);
                }
            }
        }
        return offsets;
    }

    private static boolean isOfStreams(Class<?> type) {
        return type.getPackageName().equals("java.util.stream");
    }

    static int hashOf(BromoCall call) {
        int hash = 0;
        for (BromoCall.Argument argument = call.next; argument != null; argument = argument.next) {
            hash = 31 * hash + hashOf(argument.reference, MOST_STAGES);
        }
        return hash;
    }

    private static int hashOf(Object object, int depth) {
        if (object == null || object.getClass().isArray()) {
            return 0;
        }
        int hash = BromoClasses.idOf(object.getClass());
        if (depth > 0) {
            for (long offset : LINKS.get(object.getClass())) {
                hash = 8191 * hash + hashOf(BromoClasses.UNSAFE.getReference(object, offset), depth - 1);
            }
        }
        return hash;
    }
}
