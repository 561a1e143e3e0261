/* Ids, as people type them and as records hold them. The first byte picks the definition. */
#include "core/cases/id.h"
#include "core/render/preview.h"
#include "protocols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bfz_protocol *protocol = protocol_at(size ? *data : 0);
    struct bfz_error error = {0};
    struct bfz_case test_case;
    if (!bfz_id_parse(protocol, bfz_bytes_slice(bfz_bytes_of(data, size), 1, SIZE_MAX), &test_case, &error))
        return 0;
    struct bfz_buffer first = {0};
    struct bfz_buffer second = {0};
    bfz_id_write(protocol, &test_case, &first);
    REQUIRE(bfz_id_parse(protocol, bfz_buffer_bytes(&first), &test_case, &error));
    bfz_id_write(protocol, &test_case, &second);
    REQUIRE(bfz_bytes_equal(bfz_buffer_bytes(&first), bfz_buffer_bytes(&second)));

    struct bfz_preview preview;
    REQUIRE(bfz_preview_init(&preview, protocol, 1 << 16));
    REQUIRE(bfz_preview_case(&preview, &test_case) != BFZ_RENDER_NO_MEMORY);
    bfz_preview_release(&preview);
    bfz_buffer_release(&first);
    bfz_buffer_release(&second);
    return 0;
}
