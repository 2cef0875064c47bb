// capc's errors and warnings as the protocol's diagnostics, and their fixes as code actions.
#include "lsp/lsp.h"

// A fault in a header shows at the #include that brings it in, or else at the first of any header.
static struct span place_in_file(const struct unit *unit, struct span place)
{
    if (place.first->source == unit->source)
        return is_empty(place) ? only(place.first) : place;
    struct lexeme *found = NULL;
    for (struct lexeme *at = unit->source->lexemes.first; at < unit->source->lexemes.end; at++)
        if (at->kind == LEXEME_DIRECTIVE && at->directive->header &&
            (!found || at->directive->header == place.first->source))
            found = at;
    return only(found ? found : unit->source->lexemes.first);
}

static void add_related(json_t *list, const struct message *message)
{
    json_array_append_new(
        list, json_pack("{so so}", "location", location_of(message->place), "message", json_text(message->text)));
}

static json_t *describe(struct unit *unit, const struct diagnostic *diagnostic)
{
    const struct message *first = diagnostic->first;
    json_t *related = json_array();
    struct text text = {0};
    if (first->place.first->source != unit->source) {
        text_format(&text, "in %s: ", first->place.first->source->path);
        add_related(related, first);
    }
    text_format(&text, "%s%s%s", first->text, first->label ? ": " : "", first->label ? first->label : "");
    for (const struct message *message = first->next; message; message = message->next) {
        if (message->severity == HINT)
            text_format(&text, "\n%s", message->text);
        else
            add_related(related, message);
    }
    return json_pack("{so si ss so so}", "range", range_of(place_in_file(unit, first->place)), "severity",
                     first->severity == ERROR ? 1 : 2, "source", "capc", "message",
                     json_text(text_finish(&text, &unit->arena)), "relatedInformation", related);
}

void publish_messages(const struct document *document)
{
    json_t *list = json_array();
    for (const struct diagnostic *at = document->unit ? document->unit->diagnostics : NULL; at; at = at->previous)
        json_array_insert_new(list, 0, describe(document->unit, at));
    json_array_extend(list, document->compiler_messages);
    send_message(json_pack("{ss s{ss sI so}}", "method", "textDocument/publishDiagnostics", "params", "uri",
                           document->uri, "version", document->version, "diagnostics", list));
}

static json_t *action_for(struct unit *unit, const struct diagnostic *diagnostic)
{
    struct span place = diagnostic->fix_place;
    const char *title = !*diagnostic->fix
                            ? arena_format(&unit->arena, "Remove '%s'", spell(&unit->arena, place))
                            : arena_format(&unit->arena, is_empty(place) ? "Add '%s'" : "Write '%s'", diagnostic->fix);
    json_t *uri = uri_of(place.first->source->path);
    json_t *action = json_pack("{so ss sb s[o] s{s{s[{so so}]}}}", "title", json_text(title), "kind", "quickfix",
                               "isPreferred", true, "diagnostics", describe(unit, diagnostic), "edit", "changes",
                               json_string_value(uri), "range", range_of(place), "newText", json_text(diagnostic->fix));
    json_decref(uri);
    return action;
}

// Editors ask with the cursor anywhere on the line.
json_t *code_actions(struct document *document, const json_t *parameters)
{
    const json_t *range = json_object_get(parameters, "range");
    json_int_t first = json_integer_value(json_object_get(json_object_get(range, "start"), "line"));
    json_int_t last = json_integer_value(json_object_get(json_object_get(range, "end"), "line"));
    json_t *actions = json_array();
    for (const struct diagnostic *at = document->unit->diagnostics; at; at = at->previous) {
        struct span place = place_in_file(document->unit, at->first->place);
        if (at->fix && place.first->line - 1 <= last && place.end[-1].line - 1 >= first)
            json_array_insert_new(actions, 0, action_for(document->unit, at));
    }
    return actions;
}
