package dev.bromo.subst.math;

/** The binary expansion of 2 / pi, far enough to reduce the largest double. */
final class TwoOverPi {
    /** Most significant first; the first word is the integer part. */
    private static final long[] WORDS = {
        0x0000000000000000L, 0xa2f9836e4e441529L, 0xfc2757d1f534ddc0L, 0xdb6295993c439041L, 0xfe5163abdebbc561L,
        0xb7246e3a424dd2e0L, 0x06492eea09d1921cL, 0xfe1deb1cb129a73eL, 0xe88235f52ebb4484L, 0xe99c7026b45f7e41L,
        0x3991d639835339f4L, 0x9c845f8bbdf9283bL, 0x1ff897ffde05980fL, 0xef2f118b5a0a6d1fL, 0x6d367ecf27cb09b7L,
        0x4f463f669e5fea2dL, 0x7527bac7ebe5f17bL, 0x3d0739f78a5292eaL, 0x6bfb5fb11f8d5d08L, 0x56033046fc7b6babL,
    };

    private TwoOverPi() {}

    /** The 64 bits that start with the one worth 2^(63 - position). */
    static long bitsAt(int position) {
        int word = position >>> 6;
        int shift = position & 63;
        return WORDS[word] << shift | WORDS[word + 1] >>> 1 >>> (63 - shift);
    }
}
