#include "platform/linux/constants.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "platform/linux/process_tree.h"

#if BFZ_HAVE_LIBDW
#include <gelf.h>

static struct bfz_bytes constants_of(Elf *program)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(program, &names) == 0 && (section = elf_nextscn(program, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(program, names, header.sh_name) : NULL;
        const Elf_Data *data = name && strcmp(name, ".rodata") == 0 ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return bfz_bytes_of(data->d_buf, data->d_size);
    }
    return bfz_bytes_of(NULL, 0);
}

void bfz_constants_read(struct bfz_process *process, struct bfz_buffer *out)
{
    struct bfz_buffer threads = {0};
    bfz_tree_list_threads(process, &threads);
    elf_version(EV_CURRENT);
    for (size_t i = 0; i < BFZ_LENGTH(pid_t, threads) && out->length == 0; i++) {
        char path[sizeof "/proc/2147483647/exe"];
        snprintf(path, sizeof path, "/proc/%d/exe", *BFZ_AT(pid_t, threads, i));
        int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        Elf *program = elf_begin(file, ELF_C_READ_MMAP, NULL);
        struct bfz_bytes constants = constants_of(program);
        /* AFL's runtime names the variable, and a shell or another wrapper does not. */
        if (bfz_bytes_find(constants, bfz_bytes_from_text("__AFL_SHM_ID")) != BFZ_NOT_FOUND)
            bfz_buffer_add(out, constants);
        elf_end(program);
        close(file);
    }
    out->failed |= threads.failed;
    bfz_buffer_release(&threads);
}
#else
void bfz_constants_read(struct bfz_process *process, struct bfz_buffer *out)
{
    (void)process, (void)out;
}
#endif
