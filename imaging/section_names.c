// Which files of a folder are its sections, in what order, and whether their names leave doubt about that.
#include "file_io.h"
#include "section.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = NAME_MAX / 2 + 1 };

static bool has_ending(const char *name, const char *const *endings)
{
    while (*endings && !ends_with(name, *endings))
        endings++;
    return *name != '.' && *endings;
}

static bool is_tiff_name(const char *name)
{
    return has_ending(name, (const char *const[]){".tif", ".tiff", NULL});
}

bool is_section_name(const char *name)
{
    return is_tiff_name(name) || has_ending(name, (const char *const[]){".png", ".jpg", ".jpeg", NULL});
}

static bool is_other_image_name(const char *name)
{
    return has_ending(name,
                      (const char *const[]){".nii", ".nii.gz", ".img", ".nrrd", ".nhdr", ".mha", ".mhd", ".raw", ".bmp",
                                            ".gif", ".jp2", ".webp", ".pgm", ".ppm", ".czi", ".nd2", NULL});
}

static int is_image(const struct dirent *entry)
{
    return is_section_name(entry->d_name) || is_other_image_name(entry->d_name);
}

// Runs of digits compare as numbers, and letters in either case alike: 9.png comes before 010.PNG.
static int compare_naturally(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (!isdigit((unsigned char)*a) || !isdigit((unsigned char)*b)) {
            order = tolower((unsigned char)*a++) - tolower((unsigned char)*b++);
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        int a_digits = (int)strspn(a, "0123456789"), b_digits = (int)strspn(b, "0123456789");
        order = a_digits != b_digits ? a_digits - b_digits : strncmp(a, b, a_digits);
        a += a_digits;
        b += b_digits;
    }
    return order ? order : strcmp(*(char *const *)first, *(char *const *)second);
}

// Pictures beside other images may be mere previews of them, unless they are many more.
static bool check_kinds(struct dirent *const *entries, int count, const char *folder, struct problem *problem)
{
    enum { PICTURE, TIFF, OTHER };
    const char *example[3] = {0};
    int counts[3] = {0};
    for (int k = count; k-- > 0;) {
        const char *name = entries[k]->d_name;
        int kind = is_tiff_name(name) ? TIFF : is_section_name(name) ? PICTURE : OTHER;
        example[kind] = name;
        counts[kind]++;
    }
    if (counts[PICTURE] && counts[TIFF])
        return problem_set(problem,
                           "%s: it holds both TIFF files, such as %s, and PNG or JPEG pictures, such as %s: "
                           "keep the sections in a folder of their own",
                           folder, example[TIFF], example[PICTURE]);
    if (counts[OTHER] && counts[OTHER] >= counts[PICTURE] + counts[TIFF])
        return problem_set(problem,
                           "%s: it holds both pictures, such as %s, and other images, such as %s: name one "
                           "file, or keep the sections in a folder of their own",
                           folder, example[counts[TIFF] ? TIFF : PICTURE], example[OTHER]);
    return count > 0 || problem_set(problem, "%s: it holds no sections", folder);
}

int list_sections(const char *folder, char ***names, struct problem *problem)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_image, alphasort), kept = 0;
    if (count < 0)
        return file_problem(problem, folder);
    bool sound = check_kinds(entries, count, folder, problem) &&
                 ((*names = calloc(count + 1, sizeof **names)) || out_of_memory(problem));
    for (int k = 0; k < count; k++) {
        if (sound && is_section_name(entries[k]->d_name))
            sound = ((*names)[kept++] = strdup(entries[k]->d_name)) || out_of_memory(problem);
        free(entries[k]);
    }
    free(entries);
    if (sound)
        qsort(*names, kept, sizeof **names, compare_naturally);
    return sound ? kept : 0;
}

static int numbers_in(const char *name, double numbers[MOST_NUMBERS])
{
    int count = 0;
    while (*(name += strcspn(name, "0123456789")))
        for (numbers[count++] = 0; isdigit((unsigned char)*name); name++)
            numbers[count - 1] = 10 * numbers[count - 1] + (*name - '0');
    return count;
}

// Which of the names' numbers counts the sections: the first that varies. Returns -1 if none does.
static int counting_number(char *const *names, int count)
{
    double first[MOST_NUMBERS], other[MOST_NUMBERS];
    int numbers = numbers_in(*names, first), varying = numbers;
    for (int k = 1; k < count; k++)
        for (int nth = 0, own = numbers_in(names[k], other); nth < MIN(varying, own); nth++)
            varying = other[nth] != first[nth] ? nth : varying;
    return varying < numbers ? varying : -1;
}

static bool check_pair(const char *a, const char *b, int counting, double *from, double *to, struct problem *problem)
{
    double first[MOST_NUMBERS] = {0}, second[MOST_NUMBERS] = {0};
    int numbers = numbers_in(a, first);
    if (numbers_in(b, second) != numbers)
        return problem_set(problem, "%s and %s are not numbered alike", a, b);
    if (counting < 0)
        return true;
    *from = first[counting];
    *to = second[counting];
    if (*to == *from && memcmp(first, second, numbers * sizeof *first) != 0)
        return problem_set(problem, "two numbers vary in the names, as they do for channels or times: %s, %s", a, b);
    if (*to <= *from)
        return problem_set(problem, "the numbers in the names repeat, as they do for channels or masks: %s, %s", a, b);
    return true;
}

// Any even step is fine, as in every fifth section.
bool check_section_names(char *const *names, int count, struct problem *problem)
{
    int counting = counting_number(names, count);
    double least = INFINITY, from = 0, to = 0;
    for (int k = 1; k < count; k++) {
        if (!check_pair(names[k - 1], names[k], counting, &from, &to, problem))
            return false;
        least = fmin(least, to - from);
    }
    for (int k = 1; k < count && check_pair(names[k - 1], names[k], counting, &from, &to, problem); k++)
        if (to - from > least && to - from <= 2 * least)
            return problem_set(problem, "section %.0f is missing, between %s and %s", from + least, names[k - 1],
                               names[k]);
        else if (to - from > least)
            return problem_set(problem, "sections %.0f to %.0f are missing, between %s and %s", from + least,
                               to - least, names[k - 1], names[k]);
    return true;
}
