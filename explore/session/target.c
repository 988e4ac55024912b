#include "explore/session/target.h"

#include "base/file.h"
#include "explore/session/builder.h"
#include "explore/session/harness.h"
#include "explore/subject/evidence.h"
#include "sim/machine/checksum_marks.h"
#include "sim/machine/device.h"
#include "sim/machine/event_log.h"

#include <string.h>
#include <unistd.h>

bool sd_is_port_path(const char *target)
{
    return strchr(target, '/') || sd_ends_with(target, ".so");
}

void sd_target_names(const char *home, struct sd_arena *arena, struct sd_words *names)
{
    sd_list_folder(sd_arena_format(arena, "%s/ports", home), ".so", arena, names);
}

enum sd_status sd_target_find(const char *target, const char *home, struct sd_arena *arena,
                              const char **path, struct sd_error *err)
{
    *path = target;
    if (sd_is_port_path(target))
        return SD_OK;
    if (strchr(target, ':'))
        return sd_builder_find(target, home, arena, path, err);
    struct sd_words names = {0};
    size_t index;
    sd_target_names(home, arena, &names);
    enum sd_status status = sd_match_word(target, "port", names.items, names.count, &index, err);
    if (status == SD_OK)
        *path = sd_arena_format(arena, "%s/ports/%s.so", home, names.items[index]);
    else if (access(target, F_OK) == 0)
        sd_error_set(err, "unknown port '%.200s'; for the file of that name, write ./%.200s",
                     target, target);
    free(names.items);
    return status;
}

static enum sd_status open_port(struct sd_target *target, const char *home, struct sd_error *err)
{
    const char *name = target->settings.target;
    if (sd_ends_with(name, ".c"))
        return sd_fail(
            err, SD_EINPUT,
            "%s is source code; compile it with `sundew cc %s -o port.so`, and check ./port.so",
            name, name);
    struct sd_arena arena = {0};
    const char *path;
    enum sd_status status = sd_target_find(name, home, &arena, &path, err);
    if (status == SD_OK)
        status = sd_port_load(&target->port, path, target->port.image.file, target->settings.symbol,
                              err);
    sd_arena_free(&arena);
    SD_TRY(status);
    target->port.home = sd_arena_string(&target->port.arena, home);
    return SD_OK;
}

enum sd_status sd_target_load(struct sd_target *target, const struct sd_settings *wanted,
                              const char *home, struct sd_error *err)
{
    *target = (struct sd_target){.settings = *wanted};
    return open_port(target, home, err);
}

/* A trace says whether its run had them, whatever the port asks for now. */
static enum sd_status choose_checksums(struct sd_target *target, struct sd_error *err)
{
    struct sd_settings *settings = &target->settings;
    bool is_asked = settings->checksums || sd_port_asks_for_checksum_choices(&target->port);
    settings->has_checksum_choices =
        (settings->has_checksum_choices || (is_asked && !settings->is_stored)) &&
        sd_uses(settings, SD_CHECKSUM_CHOICES) && settings->strategy == SD_LAZY &&
        settings->crashes == 1 && !target->binding->judge->judge_each;
    if (!settings->has_checksum_choices)
        return SD_OK;
    return sd_port_mark_checksums(&target->port, settings->checksums, err);
}

enum sd_status sd_target_bind(struct sd_target *target, const struct sd_code_binding *binding,
                              const char *contract, struct sd_error *err)
{
    struct sd_port *port = &target->port;
    struct sd_settings *settings = &target->settings;
    target->binding = binding;
    settings->profile = binding->profile;
    if (binding->configure)
        SD_TRY(binding->configure(target, contract, err));
    SD_TRY(choose_checksums(target, err));
    port->has_stored_options = settings->is_stored;
    port->distrusts_options = settings->distrusts_options;
    port->start_request = (struct sd_start_request){.given = settings->start,
                                                    .digest = settings->start_digest,
                                                    .folder = settings->start_folder};
    SD_TRY(sd_port_configure(port, &settings->options, &settings->bugs, settings->model, err));
    target->model = &sd_device.model;
    SD_TRY(sd_settings_take_device(settings, &sd_device.model, err));
    settings->background = port->actions.count > 0 ? settings->background : 0;
    settings->port_name = sd_printable(&port->arena, port->calls.name);
    char *path = sd_is_port_path(settings->target) ? realpath(settings->target, NULL) : NULL;
    settings->path = sd_arena_string(&port->arena, path);
    free(path);
    target->given_options = settings->options;
    target->has_given_contract = settings->contract.name || contract;
    settings->options = port->options;
    settings->bugs = port->bugs;
    sd_recorder = (struct sd_recorder){0};
    settings->start_digest = port->start.file ? port->start.digest : NULL;
    settings->start_file = port->start.file;
    if (!contract)
        contract = port->config.contract ? port->config.contract : "atomic-data";
    if (!settings->contract.name)
        SD_TRY(sd_contract_load(contract, sd_arena_format(&port->arena, "%s/contracts", port->home),
                                &port->arena, &settings->contract, err));
    return binding->prepare ? binding->prepare(target, err) : SD_OK;
}

enum sd_status sd_target_reopen(struct sd_target *target, const struct sd_settings *wanted,
                                const char *contract, const char *home, struct sd_error *err)
{
    const struct sd_code_binding *binding = target->binding;
    const struct sd_code_subject *subject = target->subject;
    struct sd_text file = target->port.image.file;
    target->port.image.file = (struct sd_text){0};
    struct sd_start start = target->port.start;
    target->port.start = (struct sd_start){0};
    sd_target_close(target);
    *target = (struct sd_target){
        .settings = *wanted, .port.image.file = file, .binding = binding, .subject = subject};
    enum sd_status status = open_port(target, home, err);
    target->port.start = start;
    SD_TRY(status);
    return sd_target_bind(target, binding, contract, err);
}

void sd_target_close(struct sd_target *target)
{
    sd_port_close(&target->port);
}

struct sd_location sd_target_locate(struct sd_target *target, uint32_t address,
                                    struct sd_arena *arena)
{
    return sd_location_of(
        address ? sd_port_source(&target->port, address) : (struct sd_source_line){0}, arena);
}

uint32_t sd_target_own_frame(const struct sd_target *target, const struct sd_call_site *site)
{
    for (size_t i = 0; i < SD_SITE_DEPTH && site->frames[i]; i++) {
        const struct sd_code_block *block = sd_image_block(&target->port.image, site->frames[i]);
        if (block && block->flag)
            return site->frames[i];
    }
    return site->frames[0];
}
