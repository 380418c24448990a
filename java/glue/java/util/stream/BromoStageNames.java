package java.util.stream;

import java.lang.reflect.Method;

/** Names a stream's stages as the program wrote them, for the report. */
final class BromoStageNames {
    private static final String[] BY_CLASS = {
        "SliceOps", "skip or limit", "SortedOps", "sorted", "DistinctOps", "distinct", "WhileOps",
        "takeWhile or dropWhile", "GathererOp", "gather", "ForEachOps", "forEach", "ReduceOps", "reduce or collect",
        "FindOps", "find", "MatchOps", "match",
    };

    private BromoStageNames() {}

    /** A line for each, as {@link BromoNative#noteStages} takes them. */
    static String of(BromoEnd end, BromoDivision division) {
        StringBuilder lines = new StringBuilder();
        Object last = end.op instanceof BromoStateful stateful ? stateful.stage : end.op;
        lines.append(end.isCompiled() ? '+' : '-').append(last == null ? "toArray" : nameOf(last)).append('\n');
        AbstractPipeline<?, ?, ?> stage = end.pipeline;
        for (int number = BromoStages.count(stage); number > 0; number--, stage = BromoStages.previous(stage)) {
            boolean isOnJvm = division.first() > 0 && number >= division.first()
                    && (number <= division.last() || end.skipped == 0);
            lines.insert(0, (isOnJvm ? '-' : '+') + nameOf(stage) + '\n');
        }
        return lines.toString();
    }

    /** A stateless stage is an anonymous class in the method that makes it. */
    private static String nameOf(Object stage) {
        String host = stage.getClass().getNestHost().getSimpleName();
        for (int i = 0; i < BY_CLASS.length; i += 2) {
            if (BY_CLASS[i].equals(host)) {
                return BY_CLASS[i + 1];
            }
        }
        Method maker = stage.getClass().getEnclosingMethod();
        return maker != null ? maker.getName() : host;
    }
}
