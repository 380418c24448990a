package app;

import dev.bromo.Accelerator;
import dev.bromo.Bromo;
import dev.bromo.Range;
import dev.bromo.Struct;
import java.util.Map;
import java.util.stream.IntStream;

/** Uses Bromo with no agent flag. */
public final class Main {
    private Main() {}

    interface Table extends Struct {
        int squares(int i);

        void squares(int i, int value);
    }

    public static void main(String[] args) {
        System.out.println(Bromo.install() && Bromo.install());
        System.out.println(IntStream.range(0, 1000).parallel().map(i -> i * i).sum());
        try (Accelerator accelerator = Accelerator.open()) {
            Table table = accelerator.map(Table.class, Map.of("squares", 10));
            accelerator.compute(cc -> cc.dispatch(Range.of(10), kc -> table.squares(kc.x(), kc.x() * kc.x())));
            System.out.println(table.squares(9));
        }
    }
}
