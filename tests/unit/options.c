#include "diag/options.h"
#include "unit.h"

static void assert_refused(Properties properties, const char *why) {
    Status status;
    assert_false(options_set(&properties, &status));
    assert_contains(status.message, why);
}

static void set(Properties properties) {
    Status status;
    assert_true(options_set(&properties, &status));
}

TEST(device_names_ignore_case_and_spaces) {
    set((Properties){.device = " JVM\n"});
    assert_int_equal(options_device(), PLACE_JVM);
    set((Properties){.device = "Auto"});
    assert_int_equal(options_device(), PLACE_AUTO);
}

TEST(bad_options_are_named_with_their_values) {
    assert_refused((Properties){.device = "gpu"}, "bromo.device is 'gpu', but must be");
    assert_refused((Properties){.device = ""}, "bromo.device is ''");
    assert_refused((Properties){.device = "cpu,cuda"}, "bromo.device is 'cpu,cuda'");
    assert_refused((Properties){.report = "/dev/null/file"}, "bromo.report names '/dev/null/file'");
    assert_refused((Properties){.log = "/dev/null/file"}, "bromo.log names '/dev/null/file'");
    assert_refused((Properties){.dump = "/dev/null/file"}, "bromo.dump names '/dev/null/file'");
}

TEST(log_and_dump_take_switches) {
    set((Properties){.log = "off", .dump = "FALSE"});
    assert_false(log_enabled() || dump_enabled());
    set((Properties){.log = "", .dump = "true"});
    assert_true(log_enabled() && dump_enabled());
}

TEST(excluded_class_covers_its_nested_classes) {
    set((Properties){.exclude = " ,a.Main , b.Other::*"});
    assert_true(options_exclude("a.Main", "run"));
    assert_true(options_exclude("a.Main$Inner", "run"));
    assert_true(options_exclude("b.Other", "run"));
    assert_false(options_exclude("a.MainLoop", "run"));
    assert_false(options_exclude("a.Mai", "run"));
    set((Properties){0});
    assert_false(options_exclude("a.Main", "run"));
}

TEST(excluded_method_covers_its_lambdas) {
    set((Properties){.exclude = "a.Main::run"});
    assert_true(options_exclude("a.Main", "run"));
    assert_true(options_exclude("a.Main", "lambda$run$0"));
    assert_false(options_exclude("a.Main", "runAll"));
    assert_false(options_exclude("a.Main", "lambda$runAll$0"));
    assert_false(options_exclude("a.Main$Inner", "run"));
}

TEST(exclusions_take_the_forms_of_offloaded_methods) {
    set((Properties){.exclude = "a.Main#run b.Main.run, c.Outer.Inner d.*"});
    assert_true(options_exclude("a.Main", "lambda$run$0"));
    assert_true(options_exclude("b.Main", "run"));
    assert_false(options_exclude("b.Main", "walk"));
    assert_true(options_exclude("c.Outer$Inner$1", "run"));
    assert_false(options_exclude("c.Outer", "run"));
    assert_true(options_exclude("d.e.Main", "run"));
    assert_false(options_exclude("de.Main", "run"));
    set((Properties){0});
}
