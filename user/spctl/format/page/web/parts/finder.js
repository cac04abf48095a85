/* Says what the search has found, and goes from one matching box to the next. */

/** The part of the flame graph's width that a match gets, so that its name can be read. */
const LEAST_MATCH = 0.08;

class Finder {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		/** @type {ReturnType<Search['boxes']> | null} found at the first step */
		this.found = null;
		this.at = -1;
	}

	reset() {
		this.found = null;
		this.at = -1;
	}

	current() {
		return this.found ? this.found.boxes[this.at] : undefined;
	}

	/** @param {1 | -1} direction */
	step(direction) {
		const { search, flame, view } = this.page;

		if (!search)
			return;
		this.found = this.found || search.boxes(flame.roots[0]);
		const { boxes } = this.found;

		if (boxes.length) {
			this.at = (Math.max(this.at, direction > 0 ? -1 : 0) + direction + boxes.length) % boxes.length;
			this.page.change({ zoom: zoomToShow(boxes[this.at], flame.roots[0].follow(view.zoom)), source: false },
				'finding');
			flame.goTo(boxes[this.at]);
		}
		this.show();
	}

	show() {
		const { search, model, chosen } = this.page, { found } = this;

		byId('steps').hidden = !search;
		if (!search) {
			fill(byId('matched'));
			return;
		}
		const amounts = model.isDiff ?
			chosen.sides.map((side, i) => chosen.measure.text(chosen.compared(search.weight(side), i))) :
			[shareText(shareOf(search.weight(chosen.samples), chosen.samples.total))];

		fill(byId('matched'), `${amounts.join(' → ')} matched`, search.isPattern && plain('span.dim', ' as a pattern'));
		fill(byId('step'), found !== null && `${this.at + 1} of ${found.boxes.length}${found.more ? '+' : ''}`);
	}
}

/**
 * The present zoom if it shows the box well, and otherwise the widest that does.
 * @param {Box} box
 * @param {Box} zoomed
 */
function zoomToShow(box, zoomed) {
	let widest = box;

	while (widest !== zoomed && widest.parent && box.weight >= LEAST_MATCH * widest.parent.weight)
		widest = widest.parent;
	return widest.path();
}
