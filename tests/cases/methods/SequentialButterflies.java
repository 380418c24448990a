// In-place transforms of log n stages, whose subscripts multiply a counter by the stage's stride.
// offload: required
// methods: SequentialButterflies::offsetsFirst,SequentialButterflies::groupsFirst,SequentialButterflies::numbered
// methods: SequentialButterflies::startsAtOffset,SequentialButterflies::interleaved,SequentialButterflies::byLevel
import java.util.Random;

public class SequentialButterflies {
    static void offsetsFirst(double[] data) {
        for (int span = 1; span < data.length; span *= 2) {
            for (int offset = 0; offset < span; offset++) {
                double weight = 1 - offset / (2.0 * span);
                for (int group = 0; group < data.length; group += 2 * span) {
                    double low = data[group + offset], high = data[group + offset + span] * weight;
                    data[group + offset] = low + high;
                    data[group + offset + span] = low - high;
                }
            }
        }
    }

    static void groupsFirst(double[] data) {
        for (int span = 1; span < data.length; span *= 2) {
            for (int group = 0; group < data.length; group += 2 * span) {
                for (int i = group; i < group + span; i++) {
                    double low = data[i], high = data[i + span];
                    data[i] = low + high;
                    data[i + span] = low - high;
                }
            }
        }
    }

    static void numbered(double[] data) {
        for (int length = data.length; length >= 2; length >>= 1) {
            int half = length / 2;
            for (int group = 0; group < data.length / length; group++) {
                for (int offset = 0; offset < half; offset++) {
                    int i = group * length + offset;
                    double low = data[i], high = data[i + half];
                    data[i] = low + high;
                    data[i + half] = (low - high) * offset;
                }
            }
        }
    }

    static void startsAtOffset(double[] data) {
        for (int length = 2; length <= data.length; length <<= 1) {
            int half = length >> 1;
            for (int offset = 0; offset < half; offset++) {
                for (int i = offset; i < data.length; i += length) {
                    double low = data[i], high = data[i + half];
                    data[i] = low + high;
                    data[i + half] = low - high;
                }
            }
        }
    }

    /** Complex values, a weight that follows from the one before, and a stride that no test bounds. */
    static void interleaved(double[] data, int levels) {
        int n = data.length / 2;
        for (int level = 0, span = 1; level < levels; level++, span *= 2) {
            double weight = 1;
            for (int turn = 0; turn < span; turn++) {
                weight = weight * 0.99 + 0.001;
                for (int group = 0; group < n; group += 2 * span) {
                    int i = 2 * (group + turn), j = 2 * (group + turn + span);
                    double re = weight * data[j] - data[j + 1], im = weight * data[j + 1] + data[j];
                    data[j] = data[i] - re;
                    data[j + 1] = data[i + 1] - im;
                    data[i] += re;
                    data[i + 1] += im;
                }
            }
        }
    }

    static void byLevel(double[] data, int levels) {
        for (int level = 1; level <= levels; level++) {
            int length = 1 << level, half = length / 2;
            for (int group = 0; group < data.length; group += length) {
                for (int offset = 0; offset < half; offset++) {
                    double low = data[group + offset], high = data[group + offset + half];
                    data[group + offset] = low + high;
                    data[group + offset + half] = low - high;
                }
            }
        }
    }

    public static void main(String[] args) {
        for (int levels : new int[] {9, 17, 6}) {
            double[] data = new Random(levels).doubles(1 << levels).toArray();
            offsetsFirst(data);
            groupsFirst(data);
            numbered(data);
            startsAtOffset(data);
            interleaved(data, levels - 1);
            byLevel(data, levels);
            Check.exact("data", data);
        }
    }
}
