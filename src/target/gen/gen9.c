/* Gen9, from Skylake to Comet Lake: where each field lies, and what its codes are. */
#include "target/gen/isa.h"

/* clang-format off */
#define BITS(high, low) {low, (high) - (low) + 1}
#define BIT(position) {position, 1}

static const uint32_t controls[32] = {
    0x00002, 0x04000, 0x04001, 0x04002, 0x04003, 0x04004, 0x04005, 0x04007, 0x04008, 0x04009, 0x0400D,
    0x06000, 0x06001, 0x06002, 0x06003, 0x06004, 0x06005, 0x06007, 0x06009, 0x0600D, 0x06010, 0x06100,
    0x08000, 0x08002, 0x08004, 0x08100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
};
static const uint32_t types[32] = {
    0x40001, 0x40040, 0x40041, 0x400C1, 0x4015D, 0x405DD, 0x40741, 0x40745, 0x4075D, 0x41041, 0x43040,
    0x43041, 0x45145, 0x47144, 0x47145, 0x5C75D, 0x5D71D, 0x5D75C, 0x5D75D, 0x5F75C, 0x0040C, 0x4005D,
    0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775D, 0x5F75D, 0x4F34C, 0x49248, 0x4B248,
};
static const uint32_t offsets[32] = {
    0x0000, 0x0001, 0x0008, 0x000F, 0x0010, 0x0080, 0x0100, 0x0180, 0x0200, 0x0210, 0x0280,
    0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108E, 0x108F, 0x1180,
    0x11E8, 0x2000, 0x2180, 0x3000, 0x3C87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701C,
};
static const uint32_t regions[32] = {
    0x000, 0x002, 0x010, 0x012, 0x018, 0x020, 0x028, 0x048, 0x050, 0x070, 0x078, 0x300, 0x302, 0x308, 0x310, 0x312,
    0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46A, 0x588,
};
static const uint32_t ternary_controls[4] = {0x806001, 0x006001, 0x008001, 0x008021};
/* Every channel is written, and at most one source is negated. */
static const uint32_t ternary_modifiers[4] = {0xF000, 0xF002, 0xF008, 0xF020};
static const uint32_t in_order[1] = {0xE4E4E4};

static const Compaction compact_basic[] = {
    {BITS(6, 0),   {BITS(6, 0)}},
    {BIT(7),       {BIT(30)}},
    {BITS(12, 8),  {BIT(8), BIT(34), BITS(10, 9), BITS(23, 12), BITS(33, 31)}, controls},
    {BITS(17, 13), {BITS(46, 35), BITS(94, 89), BITS(63, 61)}, types},
    {BITS(22, 18), {BITS(52, 48), BITS(68, 64), BITS(100, 96)}, offsets},
    {BIT(23),      {BIT(28)}},
    {BITS(27, 24), {BITS(27, 24)}},
    {BIT(28),      {BIT(7)}},
    {BITS(34, 30), {BITS(88, 77)}, regions},
    {BITS(47, 40), {BITS(60, 53)}},
    {BITS(55, 48), {BITS(76, 69)}},
    {{0}},
};
static const Compaction compact_source[] = {
    {BITS(39, 35), {BITS(120, 109)}, regions},
    {BITS(63, 56), {BITS(108, 101)}},
    {{0}},
};
static const Compaction compact_ternary[] = {
    {BITS(7, 0),   {BITS(7, 0)}},
    {BITS(9, 8),   {BITS(28, 8), BITS(34, 32)}, ternary_controls},
    {BITS(11, 10), {BITS(55, 37)}, ternary_modifiers},
    {{0},          {BITS(72, 65), BITS(93, 86), BITS(114, 107)}, in_order},
    {BITS(18, 12), {BITS(62, 56)}},
    {BIT(28),      {BIT(64)}},
    {BITS(31, 30), {BITS(31, 30)}},
    {BITS(33, 32), {BIT(85), BIT(106)}},
    {BITS(42, 34), {BITS(75, 73), BITS(96, 94), BITS(117, 115)}},
    {BITS(63, 43), {BITS(82, 76), BITS(103, 97), BITS(124, 118)}},
    {{0}},
};

const Generation gen9 = {
    .name = "gen9",
    .core_family = 12,
    .first_product = 18,
    .last_product = 27,
    .layout = {
        .opcode = BITS(6, 0), .by_fours = BIT(8), .dependency_control = BITS(10, 9), .nibble = BIT(11),
        .quarter = BITS(13, 12), .thread_control = BITS(15, 14), .predicate = BITS(19, 16), .inverted = BIT(20),
        .size = BITS(23, 21), .condition = BITS(27, 24), .writes_accumulator = BIT(28), .compacted = BIT(29),
        .follows_lanes = BIT(28), .saturates = BIT(31), .flag = BITS(33, 32), .unmasked = BIT(34),
        .immediate = BITS(127, 96), .long_immediate = BITS(95, 64), .jip = BITS(127, 96), .uip = BITS(95, 64),
        .descriptor = BITS(126, 96), .ends_thread = BIT(127), .second_length = BITS(67, 64),
        .basic = {
            {.file = BITS(36, 35), .type = BITS(40, 37), .offset = BITS(52, 48), .number = BITS(60, 53),
             .stride = BITS(62, 61), .swizzle = BITS(51, 48),
             .indirect = BIT(63), .address = BITS(60, 57), .displacement = BITS(56, 48), .displacement_sign = BIT(47)},
            {.file = BITS(42, 41), .type = BITS(46, 43), .offset = BITS(68, 64), .number = BITS(76, 69),
             .absolute = BIT(77), .negated = BIT(78), .stride = BITS(81, 80), .width = BITS(84, 82),
             .vertical = BITS(88, 85), .swizzle = BITS(67, 64),
             .indirect = BIT(79), .address = BITS(76, 73), .displacement = BITS(72, 64), .displacement_sign = BIT(95)},
            {.file = BITS(90, 89), .type = BITS(94, 91), .offset = BITS(100, 96), .number = BITS(108, 101),
             .absolute = BIT(109), .negated = BIT(110), .stride = BITS(113, 112), .width = BITS(116, 114),
             .vertical = BITS(120, 117), .swizzle = BITS(99, 96), .indirect = BIT(111),
             .address = BITS(108, 105), .displacement = BITS(104, 96), .displacement_sign = BIT(121)},
        },
        .ternary = {
            {.type = BITS(48, 46), .swizzle = BITS(52, 49), .offset = BITS(55, 53), .number = BITS(63, 56)},
            {.type = BITS(45, 43), .absolute = BIT(37), .negated = BIT(38), .replicated = BIT(64),
             .swizzle = BITS(72, 65), .offset = BITS(75, 73), .number = BITS(83, 76)},
            {.type = BITS(45, 43), .absolute = BIT(39), .negated = BIT(40), .replicated = BIT(85),
             .swizzle = BITS(93, 86), .offset = BITS(96, 94), .number = BITS(104, 97)},
            {.type = BITS(45, 43), .absolute = BIT(41), .negated = BIT(42), .replicated = BIT(106),
             .swizzle = BITS(114, 107), .offset = BITS(117, 115), .number = BITS(125, 118)},
        },
        .split_send = {
            {.file = BIT(35), .type = BITS(40, 37), .number = BITS(60, 53), .stride = BIT(61)},
            {.number = BITS(76, 69)},
            {.file = BIT(36), .number = BITS(51, 44)},
        },
    },
    .opcodes = {
        [GEN_MOV] = 1, [GEN_SEL] = 2, [GEN_NOT] = 4, [GEN_AND] = 5, [GEN_OR] = 6, [GEN_XOR] = 7, [GEN_SHR] = 8,
        [GEN_SHL] = 9, [GEN_ASR] = 12, [GEN_CMP] = 16, [GEN_CSEL] = 18, [GEN_BFREV] = 23, [GEN_JMPI] = 32,
        [GEN_IF] = 34, [GEN_ELSE] = 36, [GEN_ENDIF] = 37, [GEN_WHILE] = 39, [GEN_BREAK] = 40, [GEN_CONT] = 41,
        [GEN_CALL] = 44, [GEN_RET] = 45, [GEN_GOTO] = 46, [GEN_JOIN] = 47, [GEN_WAIT] = 48, [GEN_SEND] = 49,
        [GEN_SENDS] = 51, [GEN_MATH] = 56, [GEN_ADD] = 64, [GEN_MUL] = 65, [GEN_AVG] = 66, [GEN_FRC] = 67,
        [GEN_RNDU] = 68, [GEN_RNDD] = 69, [GEN_RNDE] = 70, [GEN_RNDZ] = 71, [GEN_MACH] = 73,
        [GEN_LZD] = 74, [GEN_FBL] = 76, [GEN_CBIT] = 77, [GEN_ADDC] = 78, [GEN_SUBB] = 79, [GEN_MAD] = 91,
        [GEN_MADM] = 93, [GEN_NOP] = 126,
    },
    /*                  UD  D  UW       W        UB       B        UQ       Q        F  DF  UV       V */
    .register_types =  {0,  1, 2,       3,       4,       5,       8,       9,       7, 6,  NO_CODE, NO_CODE},
    .immediate_types = {0,  1, 2,       3,       NO_CODE, NO_CODE, 8,       9,       7, 10, 4,       6},
    .ternary_types =   {2,  1, NO_CODE, NO_CODE, NO_CODE, NO_CODE, NO_CODE, NO_CODE, 0, 3,  NO_CODE, NO_CODE},
    .compact_basic = compact_basic,
    .compact_ternary = compact_ternary,
    .compact_source = compact_source,
    .compact_immediate = {BITS(63, 56), BITS(39, 35)},
    .first_ending_register = 112,
    .integer_division_channels = 8,
    .macro_bytes = 32,
    .largest_group = 256,
    .shared_bytes = 64 << 10,
    .parameter_bytes = 2048,
    .scratch_bytes = 2 << 20,
};
/* clang-format on */
