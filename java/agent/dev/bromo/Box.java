package dev.bromo;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;

/** Part of a range whose groups are all alike, and few enough to be numbered by an int. An item here is a group. */
final class Box implements IntConsumer {
    private static final int MOST_GROUPS = 1 << 30;

    final Range range;
    final Axis x;
    final Axis y;
    final Axis z;
    final Kernel kernel;

    /** Groups [first, first + count) along one axis, each of {@code extent} items. */
    record Axis(int first, int count, int extent) {}

    Box(Range range, Axis x, Axis y, Axis z, Kernel kernel) {
        this.range = range;
        this.x = x;
        this.y = y;
        this.z = z;
        this.kernel = kernel;
    }

    private static List<Axis> cut(int size, int group, int most) {
        int whole = size / group;
        if (size % group == 0 && whole <= most) {
            return whole == 0 ? List.of() : List.of(new Axis(0, whole, group));
        }
        List<Axis> parts = new ArrayList<>();
        for (long first = 0; first < whole; first += most) {
            parts.add(new Axis((int) first, (int) Math.min(most, whole - first), group));
        }
        if (size % group != 0) {
            parts.add(new Axis(whole, 1, size % group));
        }
        return parts;
    }

    static List<Box> covering(Range range, Kernel kernel) {
        List<Box> boxes = new ArrayList<>(1);
        for (Axis x : cut(range.sizeX, range.groupX, MOST_GROUPS)) {
            for (Axis y : cut(range.sizeY, range.groupY, MOST_GROUPS / x.count)) {
                for (Axis z : cut(range.sizeZ, range.groupZ, MOST_GROUPS / x.count / y.count)) {
                    boxes.add(new Box(range, x, y, z, kernel));
                }
            }
        }
        return boxes;
    }

    /** In one dimension an item is the group's own x, which the compiler can then follow. */
    int firstItem() {
        return range.dimensions == 1 ? x.first : 0;
    }

    int itemCount() {
        return x.count * y.count * z.count;
    }

    int groupSize() {
        return Intrinsics.constant(x.extent * y.extent * z.extent);
    }

    @Override
    public void accept(int item) {
        if (groupSize() == 1) {
            kernel.run(new KernelContext(this, item, 0, null));
        } else if (Intrinsics.compiled()) {
            kernel.run(new KernelContext(this, item, Intrinsics.lane(groupSize()), null));
        } else {
            new Group(this, item).run();
        }
    }
}
