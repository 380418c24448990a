package java.util.stream;

import java.lang.reflect.Field;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Tells what kind of state a reduction keeps, by the functions that it is made of. */
final class BromoCollectors {
    /** Numbers only, numbers for each key, any container that a kernel might fill, or one that it should not. */
    enum State { SMALL, TABLE, CONTAINER, COLLECTION }

    private BromoCollectors() {}

    /** The parts of the reduction that gives a stream's distinct elements in order. */
    private static final class Distinct implements Supplier<Set<Object>>, BiConsumer<Set<Object>, Object> {
        @Override
        public Set<Object> get() {
            return new LinkedHashSet<>();
        }

        @Override
        public void accept(Set<Object> seen, Object element) {
            seen.add(element);
        }
    }

    /** Its combiner. */
    private static final class Union implements BiConsumer<Set<Object>, Set<Object>> {
        @Override
        public void accept(Set<Object> earlier, Set<Object> later) {
            earlier.addAll(later);
        }
    }

    @SuppressWarnings("unchecked")
    static TerminalOp<Object, Object> distinct() {
        return (TerminalOp<Object, Object>) (TerminalOp<Object, ?>) ReduceOps.makeRef(new Distinct(), new Distinct(),
                new Union());
    }

    /** True for sum, min, max, count, average and summaryStatistics. */
    static boolean hasOnlyOwnFunctions(TerminalOp<Object, Object> op) {
        for (long offset : BromoClasses.functionFields(op.getClass())) {
            Object function = BromoClasses.UNSAFE.getReference(op, offset);
            Class<?> host = function == null ? null : function.getClass().getNestHost();
            if (host != IntPipeline.class && host != LongPipeline.class && host != DoublePipeline.class) {
                return false;
            }
        }
        return true;
    }

    /** What makes a collector's containers, or a search's sinks; or null. */
    static Supplier<?> supplierIn(Object holder) {
        for (long offset : BromoClasses.functionFields(holder.getClass())) {
            if (BromoClasses.UNSAFE.getReference(holder, offset) instanceof Supplier<?> found) {
                return found;
            }
        }
        return null;
    }

    private static boolean isJdks(Object function) {
        return function.getClass().getNestHost() == Collectors.class;
    }

    /** Whether it is a lambda of {@link Collectors} that has captured values of just these types. */
    private static boolean captures(Object function, List<Class<?>> types) {
        Field[] fields = BromoClasses.declaredFields(function.getClass());
        boolean matches = isJdks(function) && fields.length == types.size();
        for (int i = 0; matches && i < fields.length; i++) {
            matches = fields[i].getType() == types.get(i);
        }
        return matches;
    }

    /** One of its containers, if those are a few numbers, as for summing and averaging; otherwise null. */
    private static Object smallContainer(Supplier<?> containers) {
        // A supplier that captures something may call the user's code.
        Object container = captures(containers, List.of()) ? containers.get() : null;
        boolean isSmall = container != null
                && (container.getClass().isArray() || container.getClass().getName().endsWith("SummaryStatistics"));
        return isSmall ? container : null;
    }

    /** Whether its maps tell keys apart as a table does. */
    private static boolean makesPlainMaps(Supplier<?> maps) {
        Object made = maps.get();
        Class<?> type = made == null ? null : made.getClass();
        return (type == HashMap.class || type == LinkedHashMap.class && !BromoClasses.booleanIn(made, "accessOrder")
                || type == EnumMap.class || type == TreeMap.class && ((TreeMap<?, ?>) made).comparator() == null)
                && ((Map<?, ?>) made).isEmpty();
    }

    private static State stateOfCollector(Supplier<?> supplier, Object accumulator) {
        if (captures(accumulator, List.of(Function.class, Supplier.class, BiConsumer.class))) {
            Object container = smallContainer(supplierIn(accumulator));
            return container == null ? State.COLLECTION
                    : container.getClass().isArray() && makesPlainMaps(supplier) ? State.TABLE : State.CONTAINER;
        }
        if (captures(accumulator, List.of(Function.class, Function.class, BinaryOperator.class))) {
            return makesPlainMaps(supplier) ? State.TABLE : State.CONTAINER;
        }
        if (captures(accumulator, List.of(BiConsumer.class, Predicate.class))
                && captures(supplier, List.of(Collector.class))) {
            Collector<?, ?, ?> downstream = (Collector<?, ?, ?>) BromoClasses.referenceIn(supplier, "arg$1");
            return isJdks(downstream) && smallContainer(downstream.supplier()) != null ? State.SMALL : State.COLLECTION;
        }
        return captures(accumulator, List.of(Function.class, Function.class)) ? State.CONTAINER : State.COLLECTION;
    }

    static State stateOf(TerminalOp<Object, Object> op) {
        Supplier<?> supplier = supplierIn(op);
        if (supplier == null || hasOnlyOwnFunctions(op) || smallContainer(supplier) != null) {
            return State.SMALL;
        }
        Object accumulator = BromoClasses.referenceIn(op, "val$accumulator");
        if (accumulator instanceof Distinct) {
            return State.TABLE;
        }
        return accumulator == null ? State.COLLECTION
                : isJdks(accumulator) ? stateOfCollector(supplier, accumulator) : State.CONTAINER;
    }

    /** For a reduction whose state is a table. */
    @SuppressWarnings("unchecked")
    static BromoGroups tableFor(TerminalOp<Object, Object> op) {
        Object accumulator = BromoClasses.referenceIn(op, "val$accumulator");
        return accumulator instanceof Distinct ? new BromoGroups(null, null)
                : new BromoGroups((BiConsumer<Object, Object>) accumulator, supplierIn(accumulator));
    }
}
