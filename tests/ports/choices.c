/* A unit with choices: three accounts, between which money moves under an undo log. */
#include <sundew/sundew.h>

#include <assert.h>
#include <string.h>

static bool skips_log_of_large, forgets_on_third, loses_count;
static long resumes = 1;

enum {
    ACCOUNTS = 3,
    PAY = 0 /* Its index among the choices. */
};

struct books {
    _Alignas(64) long balances[ACCOUNTS];
    _Alignas(64) size_t count; /* Of the calls that have taken effect. */
};

struct bank {
    struct books books;
    struct books saved;
    _Alignas(64) long is_saved;
};

static int pending_flushes;

static void begin(struct bank *bank)
{
    bank->saved = bank->books;
    sundew_persist(&bank->saved, sizeof bank->saved);
    bank->is_saved = 1;
    sundew_persist(&bank->is_saved, sizeof bank->is_saved);
}

static void end(struct bank *bank)
{
    bank->books.count++;
    if (pending_flushes >= 0)
        sundew_persist(&bank->books, sizeof bank->books);
    assert(pending_flushes >= 0);
    bank->is_saved = 0;
    sundew_persist(&bank->is_saved, sizeof bank->is_saved);
}

static void apply(long *balances, size_t choice, const long *arguments)
{
    if (choice != PAY) {
        balances[0] += arguments[0] ? 100 : 1;
        return;
    }
    balances[0] -= arguments[1];
    balances[arguments[0]] += arguments[1];
}

static void pay(void *device, size_t size, const long *arguments)
{
    (void)size;
    struct bank *bank = device;
    bool skips = (skips_log_of_large && arguments[0] == 2 && arguments[1] == 500) ||
                 (forgets_on_third && bank->books.count == 2 && bank->books.balances[0] == 200);
    if (!skips)
        begin(bank);
    apply(bank->books.balances, PAY, arguments);
    end(bank);
}

static void deposit(void *device, size_t size, const long *arguments)
{
    (void)size;
    struct bank *bank = device;
    begin(bank);
    apply(bank->books.balances, PAY + 1, arguments);
    end(bank);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size;
    struct bank *bank = device;
    if (bank->is_saved) {
        bank->books = bank->saved;
        sundew_persist(&bank->books, sizeof bank->books);
        bank->is_saved = 0;
        sundew_persist(&bank->is_saved, sizeof bank->is_saved);
        pending_flushes -= loses_count;
    }
    assert(bank->books.count == started || bank->books.count == returned);
    long expected[ACCOUNTS] = {0};
    for (size_t i = 0; i < bank->books.count; i++) {
        struct sundew_call call;
        sundew_history(i, &call);
        assert(strcmp(call.name, call.choice == PAY ? "pay" : "deposit") == 0);
        apply(expected, call.choice, call.arguments);
    }
    assert(memcmp(expected, bank->books.balances, sizeof expected) == 0);
}

static size_t resume(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    return resumes ? ((struct bank *)device)->books.count : SUNDEW_STOP;
}

SUNDEW_UNIT(bank) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 4096,
    .choices = SUNDEW_CHOICES({"pay", pay, {"1..2", "-1|500"}},
                              {"deposit", deposit, {"small|large"}}),
    .recover = recover,
    .resume = resume,
    .options =
        (const struct sundew_option[]){{.name = "resumes", .value = &resumes, .choices = "no|yes"},
                                       {0}},
    .bugs = (const struct sundew_bug[]){{.name = "large", .enabled = &skips_log_of_large},
                                        {.name = "third", .enabled = &forgets_on_third},
                                        {.name = "count", .enabled = &loses_count},
                                        {0}},
};
