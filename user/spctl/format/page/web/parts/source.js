/* The selected function's source, in the flame graph's place. Only --embed-source puts any in the page. */

/** As many lines around each sampled one as sources.c embeds. */
const SOURCE_CONTEXT = 8;

class SourceView {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.shown = '';
	}

	isOpen() {
		return this.page.view.source && Boolean(this.page.model.header.sources);
	}

	show() {
		const { model, view, chosen } = this.page, id = this.page.selectedId(), open = this.isOpen();
		const shown = open ? view.selected : '';

		byId('source').hidden = !open;
		byId('flame').hidden = byId('flame-key').hidden = open;
		if (!open || id < 0)
			fill(byId('source'), plain('p.empty', 'Select a function to see its source.'));
		else
			fill(byId('source'), ...chosen.eachSide().map((samples, side) =>
				plain('div.side', ...this.listings(model.lines.ofFunction(samples, id), side))));
		if (shown !== this.shown)
			byId('source').querySelectorAll('.side').forEach(side => centre(side.querySelector('.hottest')));
		this.shown = shown;
	}

	/** @param {number} frame */
	goTo(frame) {
		this.page.change({ source: true });
		centre(byId('source').querySelector(`[data-frame="${frame}"]`));
	}

	/**
	 * One for each file, the hottest first.
	 * @param {Line[]} lines
	 * @param {number} side
	 */
	listings(lines, side) {
		const { model } = this.page, { source } = model.frames, prefix = model.isDiff ? `${'AB'[side]}: ` : '';
		const ids = [...new Set(lines.map(line => source[line.frame]))].filter(Boolean);

		if (!ids.length)
			return [plain('p.empty', `${prefix}No line of this function is known in these samples.`)];
		return ids.map(id => {
			const file = (model.header.sources || [])[id - 1];

			return plain('section',
				plain('div.top',
					plain('h3', prefix, model.shortNames.element(this.page.view.selected), placeElement(file.path)),
					file.warning !== '' && plain('p.warning', plain('b', 'Warning: '), file.warning),
					sourceRow('div.line.dim', ['Self', 'Total', 'Line'], '')),
				...this.rows(file, lines.filter(line => source[line.frame] === id), side));
		});
	}

	/** @param {SourceFile} file @param {Line[]} lines hottest first @param {number} side */
	rows(file, lines, side) {
		const byNumber = new Map(lines.map(line => [this.page.model.frames.line[line.frame], line]));
		const near = [...byNumber.keys()].flatMap(number =>
			Array.from({ length: 2 * SOURCE_CONTEXT + 1 }, (_, i) => number - SOURCE_CONTEXT + i));
		const numbers = [...new Set(near)].filter(number => number in file.lines || byNumber.has(number));
		const most = lines.reduce((largest, line) => Math.max(largest, line.total), 0);

		return numbers.sort((a, b) => a - b).map((number, i) => {
			const line = byNumber.get(number), figures = line ? lineFigures(this.page, line, side) : ['', ''];
			const row = sourceRow('div.line', [...figures, String(number)], file.lines[number] || '');

			row.classList.toggle('after-gap', i > 0 && numbers[i - 1] < number - 1);
			row.classList.toggle('hottest', line === lines[0]);
			if (line)
				withBar(row, line.total / most).dataset.frame = String(line.frame);
			return row;
		});
	}
}

/** @param {string} spec @param {string[]} figures @param {string} code */
function sourceRow(spec, figures, code) {
	return plain(spec, ...figures.map(text => plain('span.figure', text)), plain('code', code));
}

/**
 * Scrolls only the listing, and not the page.
 * @param {Element | null} row
 */
function centre(row) {
	const side = row && row.closest('.side');

	if (row && side)
		side.scrollTop += row.getBoundingClientRect().top - side.getBoundingClientRect().top - side.clientHeight / 2;
}
