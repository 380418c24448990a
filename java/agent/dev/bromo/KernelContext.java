package dev.bromo;

import java.util.function.IntBinaryOperator;

/**
 * One item of a dispatch. Unlike a stream's, a kernel's races are its own: items that update one element must use the
 * atomic methods.
 *
 * <p>Every item of a group must reach each barrier, and each method that says it is one; otherwise the dispatch throws
 * {@link KernelException}. The methods on subgroups are barriers in that sense. A subgroup is each run of
 * {@value #SUBGROUP_SIZE} items of a group, on every device, so results do not depend on where they were computed.
 */
public final class KernelContext {
    /** The items in a subgroup; a group's last may have fewer. */
    public static final int SUBGROUP_SIZE = 32;
    /** The rows of the tile that {@link #multiplyTile} computes. */
    public static final int TILE_ROWS = 128;
    /** The columns of that tile. */
    public static final int TILE_COLUMNS = 256;
    /** The group size with which {@link #multiplyTile} uses tensor cores. */
    public static final int TILE_GROUP = 256;

    private final Box box;
    private final int item;
    private final int lane;
    /** Null in compiled code, and in a group of one. */
    private final Group group;

    KernelContext(Box box, int item, int lane, Group group) {
        this.box = box;
        this.item = item;
        this.lane = lane;
        this.group = group;
    }

    private int dimensions() {
        return Intrinsics.constant(box.range.dimensions);
    }

    /** Gives the item's x in the range. */
    public int x() {
        return groupX() * Intrinsics.constant(box.range.groupX) + localX();
    }

    /** Gives the item's y in the range. */
    public int y() {
        return groupY() * Intrinsics.constant(box.range.groupY) + localY();
    }

    /** Gives the item's z in the range. */
    public int z() {
        return groupZ() * Intrinsics.constant(box.range.groupZ) + localZ();
    }

    /** Gives the range's size along x. */
    public int sizeX() {
        return box.range.sizeX;
    }

    /** Gives the range's size along y. */
    public int sizeY() {
        return box.range.sizeY;
    }

    /** Gives the range's size along z. */
    public int sizeZ() {
        return box.range.sizeZ;
    }

    /** Gives the size of the item's group along x, which is less at the range's far edge. */
    public int groupSizeX() {
        return Intrinsics.constant(box.x.extent());
    }

    /** Gives the size of the item's group along y, which is less at the range's far edge. */
    public int groupSizeY() {
        return Intrinsics.constant(box.y.extent());
    }

    /** Gives the size of the item's group along z, which is less at the range's far edge. */
    public int groupSizeZ() {
        return Intrinsics.constant(box.z.extent());
    }

    /** Gives the item's x in its group. */
    public int localX() {
        return groupSize() == groupSizeX() ? lane : lane % groupSizeX();
    }

    /** Gives the item's y in its group. */
    public int localY() {
        return groupSizeY() == 1 ? 0 : groupSizeZ() == 1 ? lane / groupSizeX() : lane / groupSizeX() % groupSizeY();
    }

    /** Gives the item's z in its group. */
    public int localZ() {
        return groupSizeZ() == 1 ? 0 : lane / (groupSizeX() * groupSizeY());
    }

    /** Gives the x of the item's group among the groups. */
    public int groupX() {
        return dimensions() == 1 ? item : from(box.x, item % box.x.count());
    }

    /** Gives the y of the item's group among the groups. */
    public int groupY() {
        int row = item / box.x.count();
        return dimensions() == 1 ? 0 : from(box.y, dimensions() == 2 ? row : row % box.y.count());
    }

    /** Gives the z of the item's group among the groups. */
    public int groupZ() {
        return dimensions() < 3 ? 0 : from(box.z, item / box.x.count() / box.y.count());
    }

    /** Most boxes start at 0, and loop mapping follows an index best with nothing added to it. */
    private static int from(Box.Axis axis, int offset) {
        return Intrinsics.constant(Math.min(axis.first(), 1)) == 0 ? offset : axis.first() + offset;
    }

    /** Gives the number of items in the group. */
    public int groupSize() {
        return box.groupSize();
    }

    /** Gives the item's place in its group, counted along x first. */
    public int localIndex() {
        return lane;
    }

    /** Waits for the whole group. Each item then sees what the others wrote before. */
    public void barrier() {
        if (group != null) {
            group.barrier(lane);
        } else if (groupSize() > 1) {
            Intrinsics.barrier();
        }
    }

    private Object shared(Object like, int length) {
        if (Intrinsics.compiled()) {
            return Intrinsics.shared(like, length);
        }
        Object array = (group != null ? group : new Group(box, item)).shared(lane, like, length);
        barrier();
        return array;
    }

    /**
     * Gives a zeroed array that the group shares. This is also a {@link #barrier}. The length may depend on what the
     * kernel captures, but not on the item or on any array's contents. A kernel may have 48 KB in all.
     */
    public float[] sharedFloats(int length) {
        return (float[]) shared(new float[0], length);
    }

    /** As {@link #sharedFloats}. */
    public int[] sharedInts(int length) {
        return (int[]) shared(new int[0], length);
    }

    /** As {@link #sharedFloats}. */
    public long[] sharedLongs(int length) {
        return (long[]) shared(new long[0], length);
    }

    /** As {@link #sharedFloats}. */
    public double[] sharedDoubles(int length) {
        return (double[]) shared(new double[0], length);
    }

    /** As {@link #sharedFloats}. */
    public short[] sharedShorts(int length) {
        return (short[]) shared(new short[0], length);
    }

    /** As {@link #sharedFloats}. */
    public byte[] sharedBytes(int length) {
        return (byte[]) shared(new byte[0], length);
    }

    /** Adds atomically, and gives the old value. */
    public int atomicAdd(int[] target, int index, int amount) {
        return (int) Atomics.add(target, index, amount);
    }

    /** Adds atomically, and gives the old value. */
    public int atomicAdd(IntArray target, int index, int amount) {
        return (int) Atomics.add(target, index, amount);
    }

    /** Adds atomically, and gives the old value. */
    public long atomicAdd(long[] target, int index, long amount) {
        return Atomics.add(target, index, amount);
    }

    /** Adds atomically, and gives the old value. */
    public long atomicAdd(LongArray target, int index, long amount) {
        return Atomics.add(target, index, amount);
    }

    /** Adds atomically, in no fixed order, and gives the old value. */
    public float atomicAdd(float[] target, int index, float amount) {
        return Atomics.addFloat(target, index, amount);
    }

    /** Adds atomically, in no fixed order, and gives the old value. */
    public float atomicAdd(FloatArray target, int index, float amount) {
        return Atomics.addFloat(target, index, amount);
    }

    /** Keeps the smaller atomically, and gives the old value. */
    public int atomicMin(int[] target, int index, int value) {
        return Atomics.extend(target, index, value, false);
    }

    /** Keeps the smaller atomically, and gives the old value. */
    public int atomicMin(IntArray target, int index, int value) {
        return Atomics.extend(target, index, value, false);
    }

    /** Keeps the larger atomically, and gives the old value. */
    public int atomicMax(int[] target, int index, int value) {
        return Atomics.extend(target, index, value, true);
    }

    /** Keeps the larger atomically, and gives the old value. */
    public int atomicMax(IntArray target, int index, int value) {
        return Atomics.extend(target, index, value, true);
    }

    /** Stores {@code value} if {@code expected} is there, atomically, and gives the old value. */
    public int atomicCompareAndExchange(int[] target, int index, int expected, int value) {
        return (int) Atomics.exchange(target, index, expected, value);
    }

    /** Stores {@code value} if {@code expected} is there, atomically, and gives the old value. */
    public int atomicCompareAndExchange(IntArray target, int index, int expected, int value) {
        return (int) Atomics.exchange(target, index, expected, value);
    }

    /** Gives the item's place in its subgroup. */
    public int subgroupLane() {
        return lane & SUBGROUP_SIZE - 1;
    }

    private int subgroupSize() {
        return groupSize() % SUBGROUP_SIZE == 0 ? SUBGROUP_SIZE
            : Math.min(SUBGROUP_SIZE, groupSize() - (lane & -SUBGROUP_SIZE));
    }

    /** Gives {@code value} as that lane of the subgroup has it; the item's own if there is no such lane. */
    public int shuffle(int value, int subgroupLane) {
        int source = subgroupLane >= 0 & subgroupLane < subgroupSize() ? subgroupLane : subgroupLane();
        if (group != null) {
            return group.shuffle(lane, value, (lane & -SUBGROUP_SIZE) + source);
        }
        return groupSize() == 1 ? value : Intrinsics.shuffle(value, source);
    }

    /** As {@link #shuffle(int, int)}. */
    public float shuffle(float value, int subgroupLane) {
        return Float.intBitsToFloat(shuffle(Float.floatToRawIntBits(value), subgroupLane));
    }

    /** As {@link #shuffle(int, int)}. */
    public long shuffle(long value, int subgroupLane) {
        return (long) shuffle((int) (value >> 32), subgroupLane) << 32
            | shuffle((int) value, subgroupLane) & 0xFFFFFFFFL;
    }

    /** As {@link #shuffle(int, int)}. */
    public double shuffle(double value, int subgroupLane) {
        return Double.longBitsToDouble(shuffle(Double.doubleToRawLongBits(value), subgroupLane));
    }

    /** Combines the subgroup's values in a fixed tree, and gives every lane the result. */
    public int subgroupReduce(int value, IntBinaryOperator operator) {
        int total = value;
        for (int distance = SUBGROUP_SIZE / 2; distance > 0; distance /= 2) {
            int other = shuffle(total, subgroupLane() + distance);
            total = subgroupLane() + distance < subgroupSize() ? operator.applyAsInt(total, other) : total;
        }
        return shuffle(total, 0);
    }

    /** Gives every lane the sum of the subgroup's values. */
    public int subgroupSum(int value) {
        return subgroupReduce(value, Integer::sum);
    }

    /** Gives every lane the sum of the subgroup's values, added in a fixed tree. */
    public float subgroupSum(float value) {
        return Float.intBitsToFloat(subgroupReduce(Float.floatToRawIntBits(value),
            (a, b) -> Float.floatToRawIntBits(Float.intBitsToFloat(a) + Float.intBitsToFloat(b))));
    }

    /** Gives every lane the largest of the subgroup's values. */
    public float subgroupMax(float value) {
        return Float.intBitsToFloat(subgroupReduce(Float.floatToRawIntBits(value),
            (a, b) -> Float.floatToRawIntBits(Math.max(Float.intBitsToFloat(a), Float.intBitsToFloat(b)))));
    }

    /** Gives a bit for each lane of the subgroup that passed true. */
    public int ballot(boolean vote) {
        return subgroupSum(vote ? 1 << subgroupLane() : 0);
    }

    /** Tells whether any lane of the subgroup passed true. */
    public boolean any(boolean vote) {
        return ballot(vote) != 0;
    }

    /** Tells whether all lanes of the subgroup passed true. */
    public boolean all(boolean vote) {
        return !any(!vote);
    }

    /**
     * Has the group set one tile of {@code c} to that of the product of {@code a} and {@code b}. The matrices are
     * row-major: {@code c} has {@code rows} by {@code columns} elements, and {@code a} has {@code rows} by
     * {@code depth}. Tiles are counted from 0, and end at the matrix's edges. Every item of the group must pass the
     * same arguments.
     *
     * <p>Tensor cores do it if there are any, the group has {@link #TILE_GROUP} items, all tiles are whole, and
     * {@code depth} is a multiple of 32. They add the products in another order, so the last places may differ from
     * device to device.
     */
    public void multiplyTile(HalfArray a, HalfArray b, FloatArray c, int rows, int columns, int depth, int tileRow,
                             int tileColumn) {
        MatrixTiles.multiply(this, a, b, c, rows, columns, depth, tileRow * TILE_ROWS, tileColumn * TILE_COLUMNS);
    }
}
