#include "text_lines.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static char *trim(char *text)
{
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

bool text_lines_next(struct text_lines *lines, struct problem *problem)
{
    lines->text = NULL;
    for (int c = 0; c != EOF && !lines->text;) {
        size_t length = 0;
        lines->number++;
        while ((c = getc(lines->file)) != EOF && c != '\n' && c != '\r') {
            if (c == '\0')
                return problem_set(problem, "this is not text in UTF-8");
            if (length == LONGEST_TEXT_LINE)
                return problem_set(problem, "the line is too long: it is longer than %d bytes", LONGEST_TEXT_LINE);
            lines->room[length++] = (char)c;
        }
        lines->room[length] = '\0';
        if (c == '\r' && (c = getc(lines->file)) != '\n')
            ungetc(c, lines->file);
        char *text = trim(lines->room + (lines->number == 1 && strncmp(lines->room, "\xef\xbb\xbf", 3) == 0 ? 3 : 0));
        if (*text && *text != '#')
            lines->text = text;
    }
    return !ferror(lines->file) || problem_set(problem, "%s", strerror(errno));
}

char *text_lines_split(struct text_lines *lines, const char *separators)
{
    char *value = lines->text + strcspn(lines->text, separators);
    if (*value)
        *value++ = '\0';
    for (char *letter = trim(lines->text); *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return trim(value);
}
