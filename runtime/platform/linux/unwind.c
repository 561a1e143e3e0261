#include "platform/linux/unwind.h"

#include <stdio.h>

bool bfz_stack_can_unwind(void)
{
    return BFZ_HAVE_LIBDW;
}

#if BFZ_HAVE_LIBDW
#include <elfutils/libdwfl.h>

struct unwinding {
    Dwfl *dwfl;
    struct bfz_stack *stack;
    unsigned depth;
};

/* Only what the module itself holds is read: looking for separate debug files is slow, and may use the network. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                             const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)found;
    return -1;
}

static int add_frame(Dwfl_Frame *frame, void *data)
{
    enum { DEEPEST = 64 };
    struct unwinding *unwinding = data;
    Dwarf_Addr address;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted))
        return DWARF_CB_ABORT;
    /* A return address is just past its call. */
    address -= !is_interrupted;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    Dwfl_Module *module = dwfl_addrmodule(unwinding->dwfl, address);
    const char *path = module ? dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL) : NULL;
    if (!path || address >= end)
        return unwinding->depth++ ? DWARF_CB_ABORT : DWARF_CB_OK;

    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    struct bfz_bytes function = bfz_bytes_from_text(name && offset < symbol.st_size ? name : "");
    Dwfl_Line *source =
        bfz_frame_is_foreign(function, bfz_bytes_from_text(path)) ? NULL : dwfl_module_getsrc(module, address);
    int line = 0;
    const char *file = source ? dwfl_lineinfo(source, NULL, &line, NULL, NULL, NULL) : NULL;
    char location[512];
    if (file && line > 0 && !strstr(file, "/usr/include/"))
        snprintf(location, sizeof location, "%s:%d", file, line);
    else
        snprintf(location, sizeof location, "%s+%#llx", path, (unsigned long long)(address - start));
    bfz_stack_add(unwinding->stack, function, bfz_bytes_from_text(path), bfz_bytes_from_text(location));
    return ++unwinding->depth < DEEPEST ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void bfz_stack_unwind(pid_t thread, struct bfz_stack *stack)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = find_no_debuginfo};
    struct unwinding unwinding = {dwfl_begin(&callbacks), stack, 0};
    *stack = (struct bfz_stack){0};
    if (unwinding.dwfl && dwfl_linux_proc_report(unwinding.dwfl, thread) == 0 &&
        dwfl_report_end(unwinding.dwfl, NULL, NULL) == 0 && dwfl_linux_proc_attach(unwinding.dwfl, thread, true) == 0)
        dwfl_getthread_frames(unwinding.dwfl, thread, add_frame, &unwinding);
    dwfl_end(unwinding.dwfl);
}
#else
void bfz_stack_unwind(pid_t thread, struct bfz_stack *stack)
{
    (void)thread;
    *stack = (struct bfz_stack){0};
}
#endif
