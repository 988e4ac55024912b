/* An undo journal, checked alone: money moves between two accounts, and none may vanish. */
#include <sundew/sundew.h>

#include <assert.h>

enum {
    TOTAL = 100,
    PAYMENT = 30
};

struct bank {
    struct {
        _Alignas(SUNDEW_CACHE_LINE) uint64_t balance;
    } accounts[2];
    _Alignas(SUNDEW_CACHE_LINE) uint64_t saved[2];
    _Alignas(SUNDEW_CACHE_LINE) uint64_t journal_is_valid;
};

static bool skips_fence;

static void finish(struct bank *bank)
{
    sundew_persist(bank->accounts, sizeof bank->accounts);
    bank->journal_is_valid = false;
    sundew_persist(&bank->journal_is_valid, sizeof bank->journal_is_valid);
}

static void open_accounts(void *device, size_t size)
{
    (void)size;
    ((struct bank *)device)->accounts[0].balance = TOTAL;
}

static void pay(void *device, size_t size)
{
    (void)size;
    struct bank *bank = device;
    for (int i = 0; i < 2; i++)
        bank->saved[i] = bank->accounts[i].balance;
    sundew_flush(bank->saved, sizeof bank->saved);
    if (!skips_fence)
        sundew_fence();
    bank->journal_is_valid = true;
    sundew_persist(&bank->journal_is_valid, sizeof bank->journal_is_valid);
    bank->accounts[0].balance -= PAYMENT;
    bank->accounts[1].balance += PAYMENT;
    finish(bank);
}

static void recover(void *device, size_t size, size_t started, size_t returned)
{
    (void)size;
    struct bank *bank = device;
    if (bank->journal_is_valid) {
        for (int i = 0; i < 2; i++)
            bank->accounts[i].balance = bank->saved[i];
        finish(bank);
    }
    uint64_t paid = bank->accounts[1].balance;
    assert(bank->accounts[0].balance + paid == TOTAL);
    assert(paid == returned * PAYMENT || paid == started * PAYMENT);
}

static const struct sundew_bug bugs[] = {
    {"skips-fence", "The journal is marked valid before its contents are durable.", &skips_fence, 0,
     NULL},
    {0},
};

SUNDEW_UNIT(payments) = {
    .api_version = SUNDEW_API_VERSION,
    .summary = "Two payments under an undo journal.",
    .device_size = sizeof(struct bank),
    .bugs = bugs,
    .setup = open_accounts,
    .operations = SUNDEW_OPERATIONS({"pay", pay}, {"pay", pay}),
    .recover = recover,
};
