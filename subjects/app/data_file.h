/* subjects/app/data_file.h: the file beside a trace that holds a large recording's bytes.
 *
 * It holds the data of the calls and then that of the bystanders, in the trace's order, with
 * nothing between. The trace has their lengths, and a digest of the whole. */
#ifndef SD_SUBJECTS_APP_DATA_FILE_H
#define SD_SUBJECTS_APP_DATA_FILE_H

#include "models/reference/program.h"

typedef void sd_bytes_visitor(void *context, const uint8_t *bytes, size_t size);

/* What a trace keeps of a bystander's contents, a chunk at a time. */
void sd_visit_kept_chunks(const struct sd_program *program, const struct sd_entry *bystander,
                          sd_bytes_visitor *visit, void *context);

/* Otherwise the trace itself holds the bytes. */
bool sd_needs_data_file(const struct sd_program *program);

const char *sd_data_file_path(const char *trace, struct sd_arena *arena);
const char *sd_data_file_digest(const struct sd_program *program, struct sd_arena *arena);
enum sd_status sd_data_file_write(const struct sd_program *program, const char *path,
                                  struct sd_error *err);

/* What is yet to be taken. The bytes last as long as the process. */
struct sd_data_file {
    const uint8_t *next;
    uint64_t left;
};

enum sd_status sd_data_file_read(const char *path, const char *digest, struct sd_arena *arena,
                                 struct sd_data_file *file, struct sd_error *err);
enum sd_status sd_data_file_take(struct sd_data_file *file, uint64_t size, const uint8_t **bytes,
                                 struct sd_error *err);

#endif
