// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/json_stream.h"

#include <string.h>

#define ESCAPED "\"\\"

/* With millions of values, fprintf() would take most of the time. */
void put_decimal(FILE *out, const char *before, uint64_t number, int digits)
{
	char text[32], *start = text + sizeof(text);

	do {
		*--start = '0' + number % 10;
		number /= 10;
		if (--digits == 0)
			*--start = '.';
	} while (number || digits >= 0);
	while (*before)
		putc_unlocked(*before++, out);
	while (start < text + sizeof(text))
		putc_unlocked(*start++, out);
}

void put_number(FILE *out, const char *before, uint64_t number)
{
	put_decimal(out, before, number, 0);
}

void put_text(FILE *out, const char *before, const char *text)
{
	fputs_unlocked(before, out);
	putc_unlocked('"', out);
	while (*text) {
		size_t plain = strcspn(text, ESCAPED);

		fwrite_unlocked(text, 1, plain, out);
		text += plain;
		if (*text) {
			putc_unlocked('\\', out);
			putc_unlocked(*text++, out);
		}
	}
	putc_unlocked('"', out);
}

void bulk_put_text(struct buffer *json, const char *text)
{
	bulk_put(json, "\"");
	for (size_t plain; text[plain = strcspn(text, ESCAPED)]; text += plain + 1) {
		buffer_put_raw(json, text, plain);
		buffer_put_raw(json, (char[]){ '\\', text[plain] }, 2);
	}
	bulk_put(json, text);
	bulk_put(json, "\"");
}
