#include "runtime/offload_names.h"
#include "unit.h"

TEST(a_method_may_be_named_in_three_ways) {
    OffloadNameVec names = offload_names_parse(arena, " a.B::m ,a.B#m,, a.B.m\n");
    assert_int_equal(names.count, 3);
    vec_each (name, &names) {
        assert_string_equal(offload_name_method(name, "a/B"), "m");
        assert_null(offload_name_method(name, "a/Bc"));
        assert_null(offload_name_method(name, "B"));
    }
}

TEST(a_bare_class_stands_for_all_of_its_methods) {
    OffloadNameVec names = offload_names_parse(arena, "a.Outer.Inner,a.Outer::Inner");
    assert_string_equal(offload_name_method(&names.items[0], "a/Outer$Inner"), "*");
    assert_null(offload_name_method(&names.items[1], "a/Outer$Inner"));
}

TEST(the_nearest_names_come_first_and_once) {
    static const char *const candidates[] = {"x/Parser", "lib/Matrix", "app/Metrics", "lib/Matrix", "app/matrix"};
    Nearest nearest = {arena, "app.Matrix"};
    assert_string_equal(nearest_text(&nearest), "");
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        nearest_offer(&nearest, candidates[i], candidates[i]);
    assert_string_equal(nearest_text(&nearest), "; the nearest are lib/Matrix, app/matrix, app/Metrics");
}
