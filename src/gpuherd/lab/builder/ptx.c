#include "ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SLOTS = 64, MAX_STEPS = 64, MAX_OPERANDS = 4, NAME_SIZE = 64 };
enum { ARGUMENT, BLOCK, THREADS, THREAD };
enum operation { COPY, ADD, MULTIPLY, MULTIPLY_ADD, LOAD, STORE, RETURN };

static const struct { const char *prefix; enum operation operation; int operands; } OPCODES[] = {
    {"ld.param.", COPY, 2},        {"cvta.to.global.", COPY, 2}, {"mov.", COPY, 2},
    {"add.", ADD, 3},              {"mul.wide.", MULTIPLY, 3},   {"mul.lo.", MULTIPLY, 3},
    {"mad.lo.", MULTIPLY_ADD, 4},  {"ld.global.u32", LOAD, 2},   {"st.global.u32", STORE, 2},
    {"ret", RETURN, 0},
};

struct step { enum operation operation; uint64_t mask; int slots[MAX_OPERANDS]; };

/* Registers, constants and the parameter each get a slot. */
struct ptx {
    char entry[NAME_SIZE], names[MAX_SLOTS][NAME_SIZE];
    uint64_t initial[MAX_SLOTS];
    struct step steps[MAX_STEPS];
    int slot_count, step_count;
};

static int slot(struct ptx *kernel, const char *name) {
    for (int i = 0; i < kernel->slot_count; i++)
        if (!strcmp(kernel->names[i], name)) return i;
    if (kernel->slot_count == MAX_SLOTS) return -1;
    snprintf(kernel->names[kernel->slot_count], NAME_SIZE, "%s", name);
    kernel->initial[kernel->slot_count] = strtoull(name, NULL, 0);
    return kernel->slot_count++;
}

static int parse_statement(struct ptx *kernel, char *statement) {
    static const char SEPARATORS[] = " \t\n,[]}";
    char *rest, *opcode = strtok_r(statement, SEPARATORS, &rest);
    if (!opcode || !strcmp(opcode, ".reg")) return 1;
    if (kernel->step_count == MAX_STEPS) return 0;
    for (size_t i = 0; i < sizeof OPCODES / sizeof *OPCODES; i++) {
        if (strncmp(opcode, OPCODES[i].prefix, strlen(OPCODES[i].prefix))) continue;
        struct step *step = &kernel->steps[kernel->step_count++];
        step->operation = OPCODES[i].operation;
        step->mask = strstr(opcode, "64") || strstr(opcode, ".wide") ? UINT64_MAX : UINT32_MAX;
        for (int n = 0; n < OPCODES[i].operands; n++) {
            char *operand = strtok_r(NULL, SEPARATORS, &rest);
            if (!operand || (step->slots[n] = slot(kernel, operand)) < 0) return 0;
        }
        return strtok_r(NULL, SEPARATORS, &rest) == NULL;
    }
    return 0;
}

struct ptx *ptx_parse(const char *text) {
    struct ptx *kernel = calloc(1, sizeof *kernel);
    const char *entry = strstr(text, ".entry"), *brace = strchr(text, '{');
    char parameter[NAME_SIZE], *rest;
    int valid = entry && brace &&
        sscanf(entry, ".entry %63[^( ] ( .param %*s %63[^) ]", kernel->entry, parameter) == 2;
    if (valid) {
        const char *given[] = {parameter, "%ctaid.x", "%ntid.x", "%tid.x"};
        for (int i = ARGUMENT; i <= THREAD; i++) slot(kernel, given[i]);
        char *body = strdup(brace + 1);
        for (char *each = strtok_r(body, ";", &rest); each && valid; each = strtok_r(NULL, ";", &rest))
            valid = parse_statement(kernel, each);
        free(body);
    }
    if (!valid) free(kernel);
    return valid ? kernel : NULL;
}

const char *ptx_entry(const struct ptx *kernel) { return kernel->entry; }

void ptx_run(const struct ptx *kernel, uint64_t argument, unsigned block, unsigned threads, unsigned thread) {
    uint64_t values[MAX_SLOTS];
    memcpy(values, kernel->initial, sizeof values);
    values[ARGUMENT] = argument;
    values[BLOCK] = block;
    values[THREADS] = threads;
    values[THREAD] = thread;
    for (const struct step *step = kernel->steps; step < kernel->steps + kernel->step_count; step++) {
        uint64_t *target = &values[step->slots[0]];
        uint64_t a = values[step->slots[1]], b = values[step->slots[2]], c = values[step->slots[3]];
        switch (step->operation) {
        case COPY: *target = a & step->mask; break;
        case ADD: *target = (a + b) & step->mask; break;
        case MULTIPLY: *target = a * b & step->mask; break;
        case MULTIPLY_ADD: *target = (a * b + c) & step->mask; break;
        case LOAD: *target = *(uint32_t *)(uintptr_t)a; break;
        case STORE: *(uint32_t *)(uintptr_t)*target = a; break;
        case RETURN: return;
        }
    }
}
