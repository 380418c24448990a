package java.util.stream;

import java.lang.reflect.Array;

/**
 * The Java half of the C side's {@code Heap} and {@code Job} interfaces, which describe these methods. Longs are
 * native addresses, and objects are numbered by their place in {@link #objects}.
 */
final class BromoHeap extends BromoTracking {
    private static final long ALL_MARKED = 0x0101010101010101L;

    final BromoJob job;
    private final Object root;
    /** The bytes of the objects that the job has made, and how many it may; 0 until that is needed. */
    private long madeBytes;
    private long mostBytes;

    /** The store may be null; so may the job, if nothing is to be bound. */
    BromoHeap(BromoJob job, BromoStore store) {
        super(store);
        this.job = job;
        root = job;
    }

    /** For the arguments of the user's own kernel. */
    BromoHeap(Object[] arguments) {
        super(null);
        job = null;
        root = arguments;
    }

    int addJob(long to, long headers) {
        return addRoot(root, to, headers);
    }

    int addMirror(int classId, long to, long headers) {
        return addRoot(BromoClasses.classOf(classId), to, headers);
    }

    int addNewArray(int classId, long lengths, int dimensions, long to, long headers) {
        return addRoot(BromoCall.newArray(BromoClasses.classOf(classId), lengths, dimensions), to, headers);
    }

    int addString(String text, long to, long headers) {
        return addRoot(text.intern(), to, headers);
    }

    static long loadBits(Object base, long offset, int shift) {
        if (shift >= 2) {
            return shift == 2 ? UNSAFE.getInt(base, offset) : UNSAFE.getLong(base, offset);
        }
        return shift == 0 ? UNSAFE.getByte(base, offset) : UNSAFE.getShort(base, offset);
    }

    static void storeBits(Object base, long offset, int shift, long bits) {
        if (shift == 3) {
            UNSAFE.putLong(base, offset, bits);
        } else if (shift == 2) {
            UNSAFE.putInt(base, offset, (int) bits);
        } else if (shift == 1) {
            UNSAFE.putShort(base, offset, (short) bits);
        } else {
            UNSAFE.putByte(base, offset, (byte) bits);
        }
    }

    long read(int object, long offset, int shift) {
        return loadBits(objects[object], offset, shift);
    }

    void gather(long holders, int count, long offset, int shift, long column) {
        new BromoPool.Bulk() {
            @Override
            void range(int from, int end) {
                for (int i = from; i < end; i++) {
                    int object = intAt(holders, i);
                    storeBits(null, column + ((long) object << shift), shift, loadBits(objects[object], offset, shift));
                }
            }
        }.over(count);
    }

    /** A negative shift stands for references. */
    void scatter(int first, int limit, long offset, int shift, long column, long marks) {
        new BromoPool.Bulk() {
            @Override
            void range(int from, int end) {
                for (int i = from; i < end; i++) {
                    if (UNSAFE.getByte(marks + i) != 0 && shift < 0) {
                        UNSAFE.putReference(objects[first + i], offset, objects[intAt(column, i)]);
                    } else if (UNSAFE.getByte(marks + i) != 0) {
                        long bits = loadBits(null, column + ((long) i << shift), shift);
                        storeBits(objects[first + i], offset, shift, bits);
                    }
                }
            }
        }.over(limit - first);
    }

    void scatterElements(int array, int start, int length, long values, long marks) {
        Object[] elements = (Object[]) objects[array];
        new BromoPool.Bulk() {
            @Override
            void range(int from, int end) {
                for (int i = from; i < end; i++) {
                    if (marks == 0 || UNSAFE.getByte(marks + i) != 0) {
                        elements[start + i] = objects[intAt(values, i)];
                    }
                }
            }
        }.over(length);
    }

    void create(long made, long headers, int count, int limit) {
        makeRoom(limit);
        new BromoPool.Bulk() {
            @Override
            void range(int from, int end) {
                for (int i = from; i < end; i++) {
                    long header = headers + (long) BromoLayout.HEADER_BYTES * i;
                    Class<?> type = BromoClasses.classOf(UNSAFE.getInt(header + BromoLayout.HEADER_CLASS_ID));
                    int length = UNSAFE.getInt(header + BromoLayout.HEADER_LENGTH);
                    objects[intAt(made, i)] = length < 0 ? allocate(type)
                            : Array.newInstance(type.getComponentType(), length);
                }
            }
        }.over(count);
    }

    static Object allocate(Class<?> type) {
        try {
            return UNSAFE.allocateInstance(type);
        } catch (InstantiationException e) {
            throw new IllegalArgumentException(e);
        }
    }

    void internBoxes(long made, int count) {
        for (int i = 0; i < count; i++) {
            Object object = objects[intAt(made, i)];
            if (object instanceof Number || object instanceof Character) {
                objects[intAt(made, i)] = interned(object);
            }
        }
    }

    private static Object interned(Object object) {
        if (object instanceof Integer box) {
            return Integer.valueOf(box.intValue());
        } else if (object instanceof Long box) {
            return Long.valueOf(box.longValue());
        } else if (object instanceof Short box) {
            return Short.valueOf(box.shortValue());
        } else if (object instanceof Byte box) {
            return Byte.valueOf(box.byteValue());
        }
        return object instanceof Character box ? Character.valueOf(box.charValue()) : object;
    }

    boolean hasRoom(long bytes) {
        madeBytes += bytes;
        if (mostBytes == 0 && !BromoRoom.isSmall(madeBytes)) {
            mostBytes = BromoRoom.bytes();
        }
        boolean fits = mostBytes == 0 || madeBytes <= mostBytes;
        madeBytes -= fits ? 0 : bytes;
        return fits;
    }

    private static long offsetOf(Object holder, long offset, int index, int cell) {
        long size = cell == BromoLayout.CELL_I32 ? Integer.BYTES : Long.BYTES;
        return index < 0 ? offset : BromoClasses.infoOf(holder.getClass()).base + index * size;
    }

    long loadAtomic(int object, long offset, int index, int cell) {
        Object holder = objects[object];
        long at = offsetOf(holder, offset, index, cell);
        return cell == BromoLayout.CELL_I32 ? UNSAFE.getIntVolatile(holder, at) : UNSAFE.getLongVolatile(holder, at);
    }

    void addAtomic(int object, long offset, int index, int cell, long amount) {
        Object holder = objects[object];
        long at = offsetOf(holder, offset, index, cell);
        if (cell == BromoLayout.CELL_I32) {
            UNSAFE.getAndAddInt(holder, at, (int) amount);
        } else if (cell == BromoLayout.CELL_F64) {
            UNSAFE.getAndAddDouble(holder, at, Double.longBitsToDouble(amount));
        } else {
            UNSAFE.getAndAddLong(holder, at, amount);
        }
    }

    void keep(long arrays, int count, boolean adds, long kept) {
        for (int i = 0; i < count; i++) {
            Object array = objects[intAt(arrays, i)];
            long entry = kept + (long) BromoLayout.KEPT_BYTES * i;
            UNSAFE.putInt(entry + BromoLayout.KEPT_NUMBER, store.numberOf(array, adds));
            boolean isOwned = array instanceof BromoDirect.Memory memory && memory.home != null;
            UNSAFE.putInt(entry + BromoLayout.KEPT_IS_OWNED, isOwned ? 1 : 0);
        }
    }

    void holdNative(long arrays, int count, long found) {
        for (int i = 0; i < count; i++) {
            BromoDirect.Memory memory = (BromoDirect.Memory) objects[intAt(arrays, i)];
            long entry = found + (long) BromoLayout.NATIVE_BYTES * i;
            UNSAFE.putLong(entry + BromoLayout.NATIVE_ADDRESS, memory.address);
            UNSAFE.putInt(entry + BromoLayout.NATIVE_FLAGS, direct.hold(memory));
        }
    }

    void releaseNative() {
        direct.release();
    }

    void setCurrent(int buffer, int current) {
        ((BromoDirect.Memory) store.objectAt(buffer)).setCurrent(current);
    }

    int trace(long steps, int count, long results, long headers) {
        boolean holds = trace(steps, count, results, headers, null);
        return holds ? highest() : ~highest();
    }

    boolean log(int position, long steps, int stepCount, int first, int count) {
        BromoLog.Entry entry = new BromoLog.Entry(job, first, count, stepCount);
        return trace(steps, stepCount, 0, 0, entry) && store.log(position, entry);
    }

    /** Follows the C side's TraceSteps from the job. What they find goes to {@code results}, or else to the entry. */
    private boolean trace(long steps, int count, long results, long headers, BromoLog.Entry entry) {
        Object[] found = new Object[count];
        for (int i = 0; i < count; i++) {
            long step = steps + (long) BromoLayout.STEP_BYTES * i;
            long detail = UNSAFE.getLong(step + BromoLayout.STEP_DETAIL);
            int kind = UNSAFE.getInt(step + BromoLayout.STEP_KIND);
            Object subject = found[UNSAFE.getInt(step + BromoLayout.STEP_SUBJECT)];
            long result = switch (kind) {
                case BromoLayout.TRACE_JOB, BromoLayout.TRACE_MIRROR, BromoLayout.TRACE_FIELD -> {
                    found[i] = kind == BromoLayout.TRACE_FIELD ? UNSAFE.getReference(subject, detail)
                        : kind == BromoLayout.TRACE_JOB ? job : BromoClasses.classOf((int) detail);
                    yield 1;
                }
                case BromoLayout.TRACE_CLASS -> (subject == null ? detail == 0
                    : detail != 0 && BromoClasses.classOf((int) detail) == subject.getClass()) ? 1 : 0;
                case BromoLayout.TRACE_SAME -> subject == found[(int) detail] ? 1 : 0;
                case BromoLayout.TRACE_NUMBER -> subject == null ? 0
                    : entry != null ? 1 : store.numberOf(subject, false);
                case BromoLayout.TRACE_ADD -> addSingle(subject, results + 8L * i, headers);
                default -> loadBits(subject, detail, kind - BromoLayout.TRACE_BYTE);
            };
            if (result == 0 && kind < BromoLayout.TRACE_ADD) {
                return false;
            }
            if (entry == null) {
                UNSAFE.putLong(results + 8L * i, result);
            } else if (kind == BromoLayout.TRACE_FIELD) {
                entry.addReference(subject, detail, found[i]);
            } else if (kind >= BromoLayout.TRACE_BYTE) {
                entry.addPrimitive(subject, detail, kind - BromoLayout.TRACE_BYTE, result);
            }
        }
        return true;
    }

    /** Several threads may call this at once. False if some native memory cannot be read. */
    boolean copy(long slices, int count, long start, long end, long data, long marks, boolean out) {
        for (int done = 0; done < count; done += BromoPool.Bulk.RANGE) {
            if (!copySlices(slices + (long) BromoLayout.SLICE_BYTES * done,
                    Math.min(BromoPool.Bulk.RANGE, count - done), start, end, data, marks, out)) {
                return false;
            }
        }
        return true;
    }

    private boolean copySlices(long slices, int count, long start, long end, long data, long marks, boolean out) {
        Class<?> type = null;
        long base = 0;
        for (int i = 0; i < count; i++) {
            long slice = slices + (long) BromoLayout.SLICE_BYTES * i;
            long offset = UNSAFE.getLong(slice + BromoLayout.SLICE_OFFSET);
            int number = UNSAFE.getInt(slice + BromoLayout.SLICE_ARRAY);
            Object array = number < 0 ? store.objectAt(number) : objects[number];
            int shift = UNSAFE.getInt(slice + BromoLayout.SLICE_SHIFT);
            long from = Math.max(start, offset);
            long length = UNSAFE.getInt(slice + BromoLayout.SLICE_COUNT);
            long bytes = Math.min(end, offset + (length << shift)) - from;
            if (bytes <= 0) {
                continue;
            }
            boolean isForeign = false;
            if (array instanceof BromoDirect.Memory memory) {
                isForeign = (memory.flags & BromoLayout.NATIVE_FOREIGN) != 0;
                array = null;
                type = null;
                base = memory.address;
            } else if (array.getClass() != type) {
                type = array.getClass();
                base = BromoClasses.infoOf(type).base;
            }
            long inArray = base + ((long) UNSAFE.getInt(slice + BromoLayout.SLICE_START) << shift) + from - offset;
            if (out && isForeign) {
                // Unsafe would report a truncated file only some time later, and would crash on an unmapped address.
                if (!BromoNative.copyForeign(inArray, data + from - start, bytes)) {
                    return false;
                }
            } else if (out) {
                UNSAFE.copyMemory(array, inArray, null, data + from - start, bytes);
            } else if (marks == 0) {
                UNSAFE.copyMemory(null, data + from - start, array, inArray, bytes);
            } else {
                copyMarked(data + from - start, marks + (from - start >> shift), array, inArray, bytes >> shift, shift);
            }
        }
        return true;
    }

    /** Whole runs of marked elements are copied at once, and unmarked ones are passed eight at a time. */
    private static void copyMarked(long data, long marks, Object array, long inArray, long length, int shift) {
        for (long i = 0; i < length;) {
            long end = i;
            while (end + 8 <= length && UNSAFE.getLong(marks + end) == ALL_MARKED) {
                end += 8;
            }
            if (end > i) {
                UNSAFE.copyMemory(null, data + (i << shift), array, inArray + (i << shift), end - i << shift);
                i = end;
            } else if (i + 8 <= length && UNSAFE.getLong(marks + i) == 0) {
                i += 8;
            } else {
                for (end = Math.min(length, i + 8); i < end; i++) {
                    if (UNSAFE.getByte(marks + i) != 0) {
                        storeBits(array, inArray + (i << shift), shift, loadBits(null, data + (i << shift), shift));
                    }
                }
            }
        }
    }

    void queueCompilation(long function, long context, boolean isUrgent) {
        BromoCompiler.add(new BromoHeap(isUrgent ? job : job.forCompiler(), store), function, context, isUrgent);
    }
}
