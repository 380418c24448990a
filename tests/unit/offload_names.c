#include "runtime/offload_names.h"
#include "unit.h"

TEST(a_method_may_be_named_in_three_ways) {
    OffloadNameVec names = offload_names_parse(arena, "list", " a.B::m ,a.B#m,, a.B.m\n");
    assert_int_equal(names.count, 3);
    vec_each (name, &names) {
        assert_string_equal(offload_name_method(name, "a/B"), "m");
        assert_null(offload_name_method(name, "a/Bc"));
        assert_null(offload_name_method(name, "B"));
    }
}

TEST(a_bare_class_stands_for_all_of_its_methods) {
    OffloadNameVec names = offload_names_parse(arena, "list", "a.Outer.Inner,a.Outer::Inner");
    assert_string_equal(offload_name_method(&names.items[0], "a/Outer$Inner"), "*");
    assert_null(offload_name_method(&names.items[1], "a/Outer$Inner"));
}

TEST(blanks_separate_names_unless_they_are_beside_punctuation) {
    OffloadNameVec names = offload_names_parse(arena, "list", "a.B :: m a.C\ta.D# n");
    assert_int_equal(names.count, 3);
    assert_string_equal(offload_name_method(&names.items[0], "a/B"), "m");
    assert_string_equal(offload_name_method(&names.items[1], "a/C"), "*");
    assert_string_equal(offload_name_method(&names.items[2], "a/D"), "n");
}

TEST(a_package_has_its_classes_and_the_packages_below_it) {
    OffloadNameVec names = offload_names_parse(arena, "list", "a.b.*, a.b::*");
    assert_string_equal(offload_name_method(&names.items[0], "a/b/C"), "*");
    assert_string_equal(offload_name_method(&names.items[0], "a.b.c.D$E"), "*");
    assert_null(offload_name_method(&names.items[0], "a/bc/D"));
    assert_null(offload_name_method(&names.items[1], "a/b/C"));
}

TEST(a_malformed_name_matches_nothing_and_spares_the_rest) {
    OffloadNameVec names = offload_names_parse(arena, "list", "a.B::m*,a.B");
    assert_contains(names.items[0].mistake, "list has 'a.B::m*', but takes");
    assert_false(offload_name_covers(&names.items[0], "a.B", "m*"));
    assert_true(offload_name_covers(&names.items[1], "a.B", "m"));
}

TEST(the_nearest_names_come_first_and_once) {
    static const char *const candidates[] = {"x/Parser", "lib/Matrix", "app/Metrics", "lib/Matrix", "app/matrix"};
    Nearest nearest = {arena, "app.Matrix"};
    assert_string_equal(nearest_text(&nearest), "");
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        nearest_offer(&nearest, candidates[i], candidates[i]);
    assert_string_equal(nearest_text(&nearest), "; the nearest are lib/Matrix, app/matrix, app/Metrics");
}
