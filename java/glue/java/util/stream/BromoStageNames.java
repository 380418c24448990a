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
    static String of(BromoEnd end) {
        StringBuilder lines = new StringBuilder();
        boolean isCovered = end.op == null || end.kind != BromoEnd.Kind.VALUES;
        lines.append(isCovered ? '+' : '-').append(end.op == null ? "toArray" : nameOf(end.op)).append('\n');
        isCovered = true;
        for (AbstractPipeline<?, ?, ?> stage = end.pipeline; BromoStages.previous(stage) != null;
                stage = BromoStages.previous(stage)) {
            isCovered &= !stage.opIsStateful();
            lines.insert(0, (isCovered ? '+' : '-') + nameOf(stage) + '\n');
            // What it sorts is made by a stream of its own, which has its own site.
            if (nameOf(stage).equals("sorted")) {
                break;
            }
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
