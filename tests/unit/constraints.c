#include "opt/constraints.h"
#include "unit.h"

enum { VARIABLES = 3, REACH = 5, SIDE = 2 * REACH + 1 };

static int64_t between(int64_t low, int64_t high) {
    return low + (int64_t)(unit_random() % (uint64_t)(high - low + 1));
}

static bool has_solution(const System *system) {
    for (int point = 0; point < SIDE * SIDE * SIDE; point++) {
        bool holds = true;
        for (uint32_t i = 0; holds && i < system->count; i++) {
            int64_t sum = system->forms[i].constant;
            for (int variable = 0, rest = point; variable < VARIABLES; variable++, rest /= SIDE)
                sum += system->forms[i].factors[variable] * (rest % SIDE - REACH);
            holds = system->exact[i] ? sum == 0 : sum >= 0;
        }
        if (holds)
            return true;
    }
    return false;
}

static void fill_at_random(System *system) {
    system->count = 0;
    for (int i = 0; i < 2 * VARIABLES; i++) {
        Form side = {.constant = REACH};
        side.factors[i / 2] = i % 2 ? 1 : -1;
        system_add(system, &side, false);
    }
    for (int64_t more = between(1, 4); more > 0; more--)
        system_add(system, &(Form){{between(-6, 6), between(-6, 6), between(-6, 6)}, between(-20, 20)},
                   between(0, 2) == 0);
}

TEST(a_system_with_a_solution_is_never_ruled_out_and_most_others_are) {
    System *system = arena_new(arena, System);
    int empty = 0, ruled_out = 0;
    for (int trial = 0; trial < 4000; trial++) {
        fill_at_random(system);
        bool is_solvable = has_solution(system), may_hold = system_may_hold(system);
        assert_true(may_hold || !is_solvable);
        empty += !is_solvable;
        ruled_out += !may_hold;
    }
    assert_true(empty > 500 && ruled_out > empty / 10 * 9);
}

/* 100 i + j = 100 k + l, with j < l, and both of those from 0 to `last`. */
static bool columns_may_meet(Arena *arena, int64_t last) {
    System *system = arena_new(arena, System);
    system_add(system, &(Form){{100, 1, -100, -1}}, true);
    system_add(system, &(Form){{0, -1, 0, 1}, -1}, false);
    system_add(system, &(Form){{0, 1}}, false);
    system_add(system, &(Form){{0, 0, 0, -1}, last}, false);
    return system_may_hold(system);
}

TEST(the_columns_of_a_flat_array_meet_only_past_the_end_of_a_row) {
    assert_false(columns_may_meet(arena, 99));
    assert_true(columns_may_meet(arena, 100));
}
