#include "models/devices/losses.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char unreadable[] = "=unreadable";

static bool read_number(const char **list, int base, size_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**list))
        return false;
    *number = strtoull(*list, &end, base);
    *list = end;
    return true;
}

static bool read_range(const char **list, size_t *first, size_t *last)
{
    if (!read_number(list, 10, first))
        return false;
    *last = *first;
    if (**list != '-')
        return true;
    ++*list;
    return read_number(list, 10, last) && *last >= *first;
}

static bool read_value(const char **list, struct sd_loss *loss)
{
    size_t value = SD_UNREADABLE_BYTE;
    *loss = (struct sd_loss){.is_lost = true, .is_torn = **list == '='};
    if (!loss->is_torn)
        return true;
    if (strncmp(*list, unreadable, strlen(unreadable)) == 0) {
        *list += strlen(unreadable);
    } else {
        ++*list;
        if (strncmp(*list, "0x", 2) != 0 || !read_number(list, 16, &value) || value > UINT8_MAX)
            return false;
    }
    loss->value = (sd_atom)value;
    return true;
}

bool sd_losses_read(const char *list, struct sd_loss *losses, size_t count)
{
    for (; list; list = *list ? list + 1 : NULL) {
        size_t first;
        size_t last;
        struct sd_loss loss;
        if (!read_range(&list, &first, &last) || !read_value(&list, &loss) ||
            (*list && *list != ','))
            return false;
        for (size_t i = first; i <= last && i < count; i++)
            losses[i] = loss;
    }
    return true;
}

static bool are_alike(const struct sd_loss *a, const struct sd_loss *b)
{
    return a->is_lost == b->is_lost && a->is_torn == b->is_torn && a->value == b->value;
}

char *sd_losses_write(const struct sd_loss *losses, size_t count, struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (size_t first = 0, end; first < count; first = end) {
        const struct sd_loss *loss = &losses[first];
        for (end = first + 1; end < count && are_alike(loss, &losses[end]);)
            end++;
        if (!loss->is_lost)
            continue;
        sd_text_add(&text, "%s%zu", text.count ? "," : "", first);
        if (end > first + 1)
            sd_text_add(&text, "-%zu", end - 1);
        if (loss->is_torn && loss->value == SD_UNREADABLE_BYTE)
            sd_text_add(&text, "%s", unreadable);
        else if (loss->is_torn)
            sd_text_add(&text, "=0x%02x", loss->value);
    }
    return text.count ? sd_text_finish(&text, arena) : NULL;
}
