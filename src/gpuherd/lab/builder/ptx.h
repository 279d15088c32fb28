/* Runs straight-line integer PTX with one pointer parameter, so that kernels are really computed. */
#include <stdint.h>

struct ptx;

/* Returns NULL for text outside that subset. Release the result with free(). */
struct ptx *ptx_parse(const char *text);
const char *ptx_entry(const struct ptx *kernel);
void ptx_run(const struct ptx *kernel, uint64_t argument, unsigned block, unsigned threads, unsigned thread);
