// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Puts the page together. The recording is in base64, so no text of it can become markup. */
#include "format/comparison.h"

#include <zlib.h>

#include "data.h"

#define EMBED(file) ".incbin \"user/spctl/format/page/web/" file "\"\n"
#define TEXT(name, contents) \
	__asm__(".pushsection .rodata\n" #name ":\n" contents ".byte 0\n.popsection")

extern const char page_style[] G_GNUC_INTERNAL, page_body[] G_GNUC_INTERNAL;
extern const char page_script[] G_GNUC_INTERNAL;

/* clang-format off */
TEXT(page_style, EMBED("style.css"));
TEXT(page_body, EMBED("body.html"));
TEXT(page_script,
     ".ascii \"'use strict';\\n\"\n"
     EMBED("model/data.js") EMBED("model/keys.js") EMBED("model/model.js") EMBED("model/view.js")
     EMBED("model/selection.js") EMBED("model/functions.js") EMBED("model/boxes.js")
     EMBED("model/lines.js") EMBED("model/search.js")
     EMBED("shared/text.js") EMBED("shared/short_names.js") EMBED("shared/dom.js")
     EMBED("shared/colours.js") EMBED("shared/surface.js") EMBED("shared/axis.js")
     EMBED("shared/measure.js") EMBED("shared/clock.js")
     EMBED("parts/heading.js") EMBED("parts/labels.js") EMBED("parts/timeline.js")
     EMBED("parts/spans.js") EMBED("parts/flame.js") EMBED("parts/flame_text.js")
     EMBED("parts/table.js") EMBED("parts/details.js") EMBED("parts/source.js")
     EMBED("parts/finder.js") EMBED("parts/divider.js")
     EMBED("page.js") EMBED("main.js"));
/* clang-format on */

/* As a Content-Security-Policy names the one script or style that it allows. */
static char *digest_of(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static char *pack(const struct buffer *data)
{
	uLongf size = compressBound(data->size);
	g_autofree uint8_t *packed = g_malloc(size);

	if (compress2(packed, &size, data->data, data->size, Z_BEST_SPEED) != Z_OK)
		g_error("out of memory");
	return g_base64_encode(packed, size);
}

static void write_sides(const struct profile *profile, const struct comparison *comparison,
			FILE *out)
{
	struct buffer data = page_encode(profile, comparison);
	g_autofree char *packed = pack(&data);
	g_autofree char *script = digest_of(page_script);
	g_autofree char *style = digest_of(page_style);

	buffer_release(&data);
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'sha256-%s'; base-uri 'none'; "
		"form-action 'none'; require-trusted-types-for 'script'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>stackpulse</title>\n<style>%s</style>\n%s"
		"<script id=\"data\" type=\"application/octet-stream\">",
		script, style, page_style, page_body);
	fputs(packed, out);
	fprintf(out, "</script>\n<script>%s</script>\n</html>\n", page_script);
}

static void write_page(const struct profile *profile, FILE *out)
{
	write_sides(profile, NULL, out);
}

void write_diff_page(const struct comparison *comparison, FILE *out)
{
	write_sides(comparison->sides[0], comparison, out);
}

const struct format format_html = {
	.name = "html",
	.summary = "one page, with a flame graph and a timeline",
	.endings = { ".htm" },
	.shows_caveats = true,
	.needs = NEEDS_TIMELINE | NEEDS_NO_ROWS | NEEDS_ALL_METRICS | NEEDS_HISTORY,
	.views = VIEW_INVERTED,
	.write = write_page,
};
