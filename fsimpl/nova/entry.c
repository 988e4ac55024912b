/* fsimpl/nova/entry.c: writing one log entry, and changing it once it is committed. */
#include "fortis.h"

size_t nova_entry_size(const union nova_entry *entry)
{
    switch (entry->type) {
    case NOVA_WRITE:
        return sizeof entry->write;
    case NOVA_DENTRY:
        return entry->dentry.length;
    case NOVA_SETATTR:
        return sizeof entry->setattr;
    case NOVA_LINK_CHANGE:
        return sizeof entry->link_change;
    default:
        sundew_error("log entry of unknown type %d", entry->type);
    }
}

bool nova_is_dead(const union nova_entry *entry)
{
    switch (entry->type) {
    case NOVA_WRITE:
        return entry->write.invalid_pages == entry->write.pages;
    case NOVA_DENTRY:
        return entry->dentry.invalid;
    case NOVA_SETATTR:
        return entry->setattr.invalid;
    default:
        return entry->link_change.invalid;
    }
}

/* Without checksums only the first 64 bytes matter: a name is made durable as it is copied. */
static void seal_entry(union nova_entry *entry)
{
    fortis_checksum_entry(entry);
    sundew_flush(entry, fortis_enabled ? nova_entry_size(entry) : SUNDEW_CACHE_LINE);

    /* Tick-tock: the twin may be touched only once this copy is whole. */
    if (!nova_bugs.entry_not_fenced)
        sundew_fence();
}

void nova_write_entry(union nova_entry *slot, const union nova_entry *entry)
{
    size_t size = nova_entry_size(entry);
    memset(slot, 0, size);

    if (entry->type == NOVA_WRITE) {
        nova_copy(slot, entry, size);
    } else if (entry->type == NOVA_DENTRY) {
        memcpy(slot, entry, offsetof(struct nova_dentry, name));
        nova_copy(slot->dentry.name, entry->dentry.name, entry->dentry.name_length);
        slot->dentry.name[entry->dentry.name_length] = '\0';
        seal_entry(slot);
    } else {
        memcpy(slot, entry, size);
        seal_entry(slot);
    }
}

void nova_mark(union nova_entry *entry)
{
    seal_entry(entry);
    fortis_replicate_entry(entry);
}

void nova_count_dead(const union nova_entry *entry)
{
    struct nova_trailer *trailer = nova_trailer(nova_offset(entry));
    trailer->dead_entries++;
    sundew_flush(trailer, sizeof *trailer);
}

void nova_invalidate(union nova_entry *entry, uint8_t *flag)
{
    *flag = 1;
    nova_count_dead(entry);
    nova_mark(entry);
}

/* Fortis needs no journal here: a half-changed entry fails its checksum and yields to its twin. */
void nova_begin_edit(struct nova_transaction *transaction, const union nova_entry *entry)
{
    if (!fortis_enabled) {
        size_t header = offsetof(struct nova_dentry, name);
        nova_open(transaction);
        nova_save(transaction, entry, entry->type == NOVA_DENTRY ? header : nova_entry_size(entry));
        nova_begin(transaction);
    }
}

void nova_end_edit(struct nova_transaction *transaction, union nova_entry *entry)
{
    nova_mark(entry);
    if (!fortis_enabled)
        nova_commit(transaction);
}
