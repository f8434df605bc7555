// SPDX-License-Identifier: GPL-2.0
// nvmeqos save: the live set-up as a file that apply takes.
#include "cmd/command.h"
#include "model/setup/setup_file.h"
#include "output/print.h"
#include "sys/configfs.h"
#include "sys/pools.h"
#include "sys/snapshot.h"

namespace nvmeqos {
namespace {

// Warns if the file would not load again. configfs allows names and values that JSON or apply does
// not.
void warn_if_lossy(const Setup& live, const std::string& text) {
    try {
        Warnings ignored;
        const Setup loaded = load_setup("the saved set-up", text, true, ignored);
        for (const auto& [id, values] : live) {
            if (!id.is_builtin() && !values.contains(kLeaving) && !loaded.contains(id))
                warn(id.label() + ": its name cannot be saved exactly; rename it");
        }
    } catch (const Error& error) {
        warn(std::string(error.what()) + "; apply will refuse it until that is put right");
    }
}

int run_save(const Args& args) {
    const Modules modules = read_modules(args.fs);
    require_configfs(modules);
    const bool qos_only = args.has("--qos-only");
    if (!modules.host)
        (qos_only ? require_target : require_nvmet)(modules);
    if (modules.nvmet && !modules.target)
        warn("nvmeqos-target is not loaded, so no port's qos and no class is saved");

    const Fd lock = lock_configfs(args.fs);
    Warnings warnings;
    const Setup live = PoolSync(args.fs).to_file(
        read_setup(args.fs, qos_only ? qos_kinds() : all_kinds()), warnings);
    warn(warnings);
    const std::string text = save_setup(live, qos_only);
    warn_if_lossy(live, text);

    const std::string file = args.get("FILE", "-");
    if (file == "-")
        print(text);
    else if (args.dry_run())
        note("would write " + file + (holds_secrets(live) ? " with mode 0600" : ""));
    else
        replace_user_file(file, text, holds_secrets(live));
    return kExitOk;
}

Command save() {
    return {
        .name = "save",
        .summary = "Write the live set-up as a file for apply",
        .example =
            "nvmeqos save /etc/nvmeqos/config.json\n"
            "nvmeqos save --qos-only /etc/nvmeqos/config.json",
        .reports = true,
        .writes = true,
        .options =
            {{.names = "FILE",
              .help = "Replaced in one step; standard output if left out. Each boot applies " +
                      std::string(kBootFile),
              .optional = true},
             {"--qos-only", "",
              "Marks, classes, pools and rules alone, where another program manages the exports"}},
        .run = run_save};
}

const Registration kSave(save);

}  // namespace
}  // namespace nvmeqos
