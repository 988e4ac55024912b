/* fsimpl/nova/fortis.h: the steps that NOVA-Fortis adds to NOVA's calls.
 *
 * ports/nova-fortis.c implements them. In ports/nova.c they do nothing, and every check passes. */
#ifndef FSIMPL_NOVA_FORTIS_H
#define FSIMPL_NOVA_FORTIS_H

#include "nova.h"

extern const bool fortis_enabled;

/* How many blocks a log page or a table chunk takes. */
#define FORTIS_COPIES (fortis_enabled ? 2U : 1U)

/* Stores the checksum, and does not flush it. */
void fortis_checksum_inode(struct nova_inode *inode);
void fortis_checksum_entry(union nova_entry *entry);

/* Copies a durable primary over its replica. */
void fortis_replicate_inode(const struct nova_node *node);
void fortis_replicate_entry(const union nova_entry *entry);

/* Makes both copies equal to a good one, the primary if possible. False if both are bad. */
bool fortis_check_inode(struct nova_inode *inode, struct nova_inode *replica);
bool fortis_check_entry(union nova_entry *entry);

/* fortis_check_inode, for an inode whose blocks the allocators already account for. */
bool fortis_check_loaded_inode(const struct nova_node *node);

/* The same position in the twin of a log page; 0 if there is none. */
uint64_t fortis_twin(uint64_t at);

/* Gives a twin to each page of a chain up to `end`. */
void fortis_add_twins(uint64_t first, uint64_t end);

/* The replica log's share of: making an inode's first log, moving the tail, relinking a page. */
void fortis_start_log(struct nova_inode *inode);
void fortis_store_tail(struct nova_inode *inode);
void fortis_link_page(uint64_t page);

/* Takes the blocks for data checksums and parity off both ends of a CPU's region. */
void fortis_trim_pool(struct nova_range *pool);
void fortis_label_region(unsigned cpu);

/* Brings checksums and parity up to date after these bytes of file data have changed. */
void fortis_protect_data(const uint8_t *data, size_t size);

/* Verifies the bytes, and repairs them from parity if it must. False if they are lost. */
bool fortis_check_data(const uint8_t *data, size_t size);

/* Sets or clears the `updating` flag of a write entry whose blocks change in place. */
void fortis_flag_update(union nova_entry *entry, bool updating);

/* After replay: finishes the updates that a crash interrupted. */
void fortis_finish_updates(const struct nova_node *node);

#endif
