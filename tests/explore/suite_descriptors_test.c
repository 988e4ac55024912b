/* Whatever a suite draws is a valid workload, and holds one descriptor under each name. */
#include "explore/workloads/suite_order.h"
#include "models/formats/workload.h"
#include "tests/support/test.h"

static struct sd_suite suite;
static struct sd_suite_order order;

static void load(const char *stages)
{
    write_text("s.xml",
               formatted("<bounds version='1' name='s'><part name='p'><summary>S.</summary>"
                         "<search>%s</search></part></bounds>",
                         stages));
    assert_ok(sd_suite_load("s.xml", SOURCE_ROOT "/models/bounds", &(struct sd_suite_facts){0},
                            &test_arena, &suite, &test_error));
    assert_ok(sd_suite_order_make(&order, &suite, 0, 0, &test_error));
}

static void unload(void)
{
    sd_suite_order_free(&order);
    sd_suite_free(&suite);
}

static const char *workload_text(uint64_t number)
{
    struct sd_workload workload = {0};
    struct sd_text text = {0};
    sd_suite_workload(&suite, sd_suite_order_find(&order, number), number, &test_arena, &workload);
    SD_EACH(call, workload.calls) {
        sd_call_format(&text, call);
        sd_text_add(&text, "; ");
    }
    free(workload.calls.items);
    return sd_text_finish(&text, &test_arena);
}

START_TEST(a_drawn_workload_can_be_read_back)
{
    load("<setup><calls>creat /a</calls></setup><stage seq='6' sample='100'>"
         "<calls>open {f,g} /a</calls><calls>{close,fsync} {f,g}</calls><calls>remount</calls>"
         "</stage>");
    ck_assert_uint_eq(order.size, 100);
    for (uint64_t i = 0; i < order.size; i++) {
        struct sd_workload read = {0};
        assert_ok(sd_workload_parse(workload_text(i), "drawn", 1, &test_arena, &read, &test_error));
        free(read.calls.items);
    }
    unload();
}

START_TEST(a_name_is_closed_before_it_is_opened_again)
{
    static const char *const between[][2] = {{"sync", "sync; close f"},
                                             {"open g /a", "open g /a; close f"},
                                             {"close f", "close f"},
                                             {"remount", "remount"}};
    load(formatted("<setup><calls>open f /a creat; %s</calls></setup>"
                   "<stage><calls>open f /a</calls></stage>",
                   between[_i][0]));
    ck_assert_str_eq(workload_text(0),
                     formatted("open f /a creat; %s; open f /a; ", between[_i][1]));
    unload();
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_drawn_workload_can_be_read_back);
    tcase_add_loop_test(tests, a_name_is_closed_before_it_is_opened_again, 0, 4);
}
